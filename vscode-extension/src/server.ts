/** Keeps a server running: finds it, starts it once the workspace is trusted, and restarts it. */

import { homedir } from "node:os";
import * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

import type { Client } from "./client";
import { Connection } from "./connection";
import { isProgram, locate } from "./locate";
import { type Buttons, command, notify } from "./notify";
import { statusNotification } from "./protocol";
import { messageOf } from "./text";

const CRASHES_TOLERATED = 3;
const CRASH_MEMORY_MS = 3 * 60 * 1000;

export type State =
  | { kind: "starting" | "restricted" | "virtual" }
  | { kind: "checking" | "ready"; program: string; version: string }
  | { kind: "missing" | "failed"; reason: string };

export class Server {
  private current: State = { kind: "starting" };
  private connection: Connection | undefined;
  /** Settles when every earlier connection has let go of its commands and its process. */
  private closing: Promise<unknown> = Promise.resolve();
  private launches = 0;
  private crashes: number[] = [];
  private readonly changes = new vscode.EventEmitter<State>();
  readonly onDidChangeState = this.changes.event;

  constructor(
    private readonly log: vscode.LogOutputChannel,
    private readonly instructions: vscode.Uri,
    private readonly middleware: Middleware,
  ) {}

  get state(): State {
    return this.current;
  }

  async restart(): Promise<void> {
    this.crashes = [];
    await this.launch();
  }

  async reconfigure(change: vscode.ConfigurationChangeEvent): Promise<void> {
    if (change.affectsConfiguration("graticule.server.path")) await this.restart();
    else if (change.affectsConfiguration("graticule")) await this.connection?.client.sendSettings();
  }

  async stop(): Promise<void> {
    this.launches += 1;
    this.closing = Promise.all([this.closing, this.connection?.close()]);
    this.connection = undefined;
    await this.closing;
  }

  /** The running client, after any start that is under way. Without one, tells the user why. */
  async client(): Promise<Client | undefined> {
    while (this.current.kind === "starting") await this.nextChange();
    if (!this.connection) this.explain();
    return this.connection?.client;
  }

  /** Says why no server is running, and what to do about it. */
  explain(): void {
    const state = this.current;
    const remedies: Buttons = {
      "Open Setting": command("workbench.action.openSettings", "graticule.server.path"),
      Retry: () => this.restart(),
    };
    if (state.kind === "restricted") {
      notify("warning", "Graticule's language server runs only in a workspace that you trust.", {
        "Manage Trust": command("workbench.trust.manage"),
      });
    } else if (state.kind === "virtual") {
      notify("warning", "Graticule's language server needs a workspace whose files are on disk.");
    } else if (state.kind === "missing") {
      const install = command("markdown.showPreview", this.instructions);
      notify("error", state.reason, { "How to Install": install, ...remedies });
    } else if (state.kind === "failed") {
      notify("error", state.reason, { "Show Log": () => this.log.show(), ...remedies });
    }
  }

  private async launch(): Promise<void> {
    this.enter({ kind: "starting" });
    const stopped = this.stop();
    const launch = this.launches;
    await stopped;
    if (launch !== this.launches) return;

    const all = vscode.workspace.workspaceFolders ?? [];
    const folders = all.filter(({ uri }) => uri.scheme === "file").map(({ uri }) => uri.fsPath);
    if (!vscode.workspace.isTrusted) {
      this.enter({ kind: "restricted" });
    } else if (all.length > 0 && folders.length === 0) {
      this.enter({ kind: "virtual" });
    } else {
      const program = this.find(folders);
      if (program) await this.connect(program, () => launch === this.launches);
    }
  }

  private find(folders: string[]): string | undefined {
    const configured = vscode.workspace.getConfiguration("graticule").get("server.path");
    const setting = typeof configured === "string" ? configured.trim() : "";
    const windows = process.platform === "win32";
    const machine = { windows, home: homedir(), variables: process.env, isProgram };
    const { found, candidates } = locate(setting, folders, machine);
    if (!found) {
      this.log.info(["Looked for the server at:", ...candidates].join("\n  "));
      this.giveUp(
        "missing",
        setting
          ? `The setting graticule.server.path is "${setting}", which is not a program.`
          : "Graticule's language server was not found in the workspace's Python environment or " +
              'on PATH. Install it with "pip install ." in a checkout of Graticule.',
      );
    }
    return found;
  }

  private async connect(program: string, isWanted: () => boolean): Promise<void> {
    this.log.info(`Starting ${program} lsp`);
    try {
      const connection = new Connection(program, this.log, this.middleware);
      this.connection = connection;
      const running = (kind: "checking" | "ready") => {
        const version = connection.client.initializeResult?.serverInfo?.version ?? "";
        if (isWanted()) this.enter({ kind, program, version });
      };
      connection.client.onNotification(statusNotification, ({ state }) => running(state));
      await connection.open();
      if (this.current.kind === "starting") running("ready");
      void connection.ended.then((reason) => (isWanted() ? this.recover(reason) : undefined));
    } catch (error) {
      if (isWanted()) this.giveUp("failed", `Could not start ${program}: ${messageOf(error)}.`);
    }
  }

  private async recover(reason: string): Promise<void> {
    const now = Date.now();
    this.crashes = [...this.crashes.filter((time) => now - time < CRASH_MEMORY_MS), now];
    if (this.crashes.length > CRASHES_TOLERATED) {
      this.giveUp("failed", `Graticule's language server keeps stopping: ${reason}.`);
    } else {
      this.log.warn(`Restarting the server: ${reason}`);
      await this.launch();
    }
  }

  private giveUp(kind: "missing" | "failed", reason: string): void {
    void this.stop();
    this.log.error(reason);
    this.enter({ kind, reason });
    this.explain();
  }

  private enter(state: State): void {
    this.current = state;
    this.changes.fire(state);
  }

  private nextChange(): Promise<void> {
    return new Promise((resolve) => {
      const listening = this.onDidChangeState(() => {
        listening.dispose();
        resolve();
      });
    });
  }
}
