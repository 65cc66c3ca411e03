/** The open maps: at most one for each declaration. */

import type * as vscode from "vscode";

import { watchChanges } from "./changes";
import type { Client } from "./client";
import type { Jobs } from "./jobs";
import { MapPanel } from "./map-panel";
import type { Entry } from "./protocol";
import type { Server } from "./server";

export class Maps {
  private readonly panels = new Map<string, MapPanel>();
  /** Of the requests for each map, the number of the one that was last shown. */
  private readonly shown = new Map<string, number>();
  private requests = 0;

  constructor(
    private readonly server: Server,
    private readonly jobs: Jobs,
    private readonly icon: vscode.Uri,
  ) {}

  /** Only a system is run for its map, so only that is asked for an input. */
  async show(client: Client, uri: string, entry: Entry, target?: string, given?: object) {
    const isAsked = entry.kind === "system" && !given;
    const input = isAsked ? await this.jobs.askForInput(uri, entry, "map") : given;
    if (isAsked && input === undefined) return;
    const subject = { uri, name: entry.name, target, input, inline: true } as const;

    const [key, request] = [JSON.stringify([uri, entry.name]), ++this.requests];
    const changedMeanwhile: vscode.Uri[] = [];
    const listening = watchChanges((changed) => changedMeanwhile.push(changed));
    const drawing = await this.jobs.draw(client, subject);
    listening.dispose();
    if (!drawing || request < (this.shown.get(key) ?? 0)) return;

    this.shown.set(key, request);
    const panel =
      this.panels.get(key) ??
      new MapPanel(this.server, subject, this.icon, () => this.panels.delete(key));
    this.panels.set(key, panel);
    panel.show(subject, drawing);
    for (const changed of changedMeanwhile) panel.noteChange(changed);
  }

  dispose(): void {
    for (const panel of this.panels.values()) panel.dispose();
  }
}
