/** One map beside its source, which is drawn again whenever a file that it rests on changes. */

import * as vscode from "vscode";

import { isSame, watchChanges } from "./changes";
import { type Export, type Reveal, type Status, characterOf, readMessage } from "./map-messages";
import { notify } from "./notify";
import { editorOf } from "./pick";
import { type Argument, type Result, execute } from "./protocol";
import type { Server } from "./server";
import { capitalised, messageOf } from "./text";

export type Subject = Argument<"graticule.drawMap">;
export type Drawing = Result<"graticule.drawMap">;

/** Save All, or a tool that rewrites several files, then costs one drawing. */
const SETTLING_MS = 100;
/** Sources, meshes and arrays. */
const READ_BY_PROGRAMS = /\.(grat|obj|stl|ply|msh|npy)$/i;

export class MapPanel {
  private readonly panel: vscode.WebviewPanel;
  private readonly listening: vscode.Disposable;
  private sources: Drawing["sources"] = {};
  private status: Status = { type: "status", text: "", isWarning: false };
  private isBehind = false;
  private hasFailed = false;
  private settling: NodeJS.Timeout | undefined;
  private drawing: vscode.CancellationTokenSource | undefined;

  constructor(
    private readonly server: Server,
    private subject: Subject,
    icon: vscode.Uri,
    onClose: () => void,
  ) {
    this.panel = vscode.window.createWebviewPanel(
      "graticule.map",
      "Map",
      { viewColumn: beside(subject.uri), preserveFocus: true },
      { enableScripts: true, localResourceRoots: [], retainContextWhenHidden: true },
    );
    this.panel.iconPath = icon;
    this.listening = vscode.Disposable.from(
      watchChanges((uri) => this.noteChange(uri)),
      this.panel.onDidChangeViewState(() => this.catchUp()),
      this.panel.webview.onDidReceiveMessage((message: unknown) =>
        this.obey(message).catch((error: unknown) => {
          notify("error", capitalised(messageOf(error)));
        }),
      ),
    );
    this.panel.onDidDispose(() => {
      this.stopDrawing();
      this.listening.dispose();
      onClose();
    });
  }

  show(subject: Subject, drawing: Drawing): void {
    this.stopDrawing();
    this.subject = subject;
    this.isBehind = false;
    this.panel.title = `Map of ${subject.name}${subject.target ? ` on ${subject.target}` : ""}`;
    this.present(drawing);
    if (!this.panel.visible) this.panel.reveal(beside(subject.uri), true);
  }

  /** After a failure, the cure may be in a file that the last good map knew nothing of. */
  noteChange(uri: vscode.Uri): void {
    const isUsed = Object.values(this.sources).some((each) => isSame(vscode.Uri.parse(each), uri));
    if (!isUsed && !(this.hasFailed && READ_BY_PROGRAMS.test(uri.path))) return;
    this.isBehind = true;
    this.stopDrawing();
    this.settling = setTimeout(() => this.catchUp(), SETTLING_MS);
  }

  dispose(): void {
    this.panel.dispose();
  }

  private stopDrawing(): void {
    clearTimeout(this.settling);
    this.drawing?.cancel();
  }

  /** A map that is hidden waits until it is looked at. */
  private catchUp(): void {
    if (!this.isBehind || !this.panel.visible) return;
    this.isBehind = false;
    this.drawing = new vscode.CancellationTokenSource();
    void this.redraw(this.drawing.token);
  }

  private async redraw(cancellation: vscode.CancellationToken): Promise<void> {
    const say = (stage: string) => {
      if (!cancellation.isCancellationRequested) this.say(`Updating the map: ${stage}…`);
    };
    say("starting");
    try {
      const client = await this.server.client();
      if (!client) throw new Error("the language server is not running");
      const drawing = await execute(client, "graticule.drawMap", this.subject, say, cancellation);
      if (!cancellation.isCancellationRequested) this.present(drawing);
    } catch (error) {
      if (cancellation.isCancellationRequested) return;
      this.hasFailed = true;
      this.say(`This is the last good map. ${capitalised(messageOf(error))}`, true);
    }
  }

  /** The page itself carries its view, time and selection over from the one that it replaces. */
  private present({ page, sources }: Drawing): void {
    this.sources = sources;
    this.hasFailed = false;
    this.say("");
    this.panel.webview.html = page;
  }

  private say(text: string, isWarning = false): void {
    this.status = { type: "status", text, isWarning };
    void this.panel.webview.postMessage(this.status);
  }

  private async obey(sent: unknown): Promise<void> {
    const message = readMessage(sent, this.sources);
    if (message?.type === "ready") await this.panel.webview.postMessage(this.status);
    else if (message?.type === "reveal") await this.reveal(message);
    else if (message?.type === "export") await this.save(message);
  }

  /** The source opens where it does not cover the map, which keeps the keyboard. */
  private async reveal({ uri, line, column, endLine, endColumn }: Reveal): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.parse(uri));
    const at = (line: number, column: number) => {
      const found = document.lineAt(Math.min(line, document.lineCount) - 1);
      return new vscode.Position(found.lineNumber, characterOf(found.text, column));
    };
    const { One, Two } = vscode.ViewColumn;
    const shown = editorOf(uri) ?? editorOf(this.subject.uri);
    await vscode.window.showTextDocument(document, {
      viewColumn: shown?.viewColumn ?? (this.panel.viewColumn === One ? Two : One),
      selection: new vscode.Range(at(line, column), at(endLine, endColumn)),
      preserveFocus: true,
    });
  }

  private async save({ name, text }: Export): Promise<void> {
    const source = vscode.Uri.parse(this.subject.uri);
    const folder =
      source.scheme === "file"
        ? vscode.Uri.joinPath(source, "..")
        : vscode.workspace.workspaceFolders?.[0]?.uri;
    const file = await vscode.window.showSaveDialog({
      defaultUri: folder && vscode.Uri.joinPath(folder, name),
      filters: { SVG: ["svg"] },
    });
    if (!file) return;
    await vscode.workspace.fs.writeFile(file, Buffer.from(text));
    notify("information", `Saved ${vscode.workspace.asRelativePath(file)}.`);
  }
}

/** `Beside` counts from the active column, which may hold another map. */
function beside(uri: string): vscode.ViewColumn {
  const { One, Two, Beside } = vscode.ViewColumn;
  return editorOf(uri)?.viewColumn === One ? Two : Beside;
}
