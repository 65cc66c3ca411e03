/** The changes to files that make a map out of date. Typing is not one until it is saved. */

import * as vscode from "vscode";

/** A document is marked as edited only after the event for its first keystroke. */
const MARKING_MS = 100;

export function watchChanges(listener: (uri: vscode.Uri) => void): vscode.Disposable {
  const disk = vscode.workspace.createFileSystemWatcher("**");
  // An open file reaches the server from its editor, so it counts when it is saved or reloaded.
  const changedOnDisk = (uri: vscode.Uri) => {
    if (!vscode.workspace.textDocuments.some((each) => isSame(each.uri, uri))) listener(uri);
  };
  const waiting = new Set<NodeJS.Timeout>();
  const edited = ({ document, contentChanges }: vscode.TextDocumentChangeEvent) => {
    if (document.isDirty || contentChanges.length === 0) return;
    const timer = setTimeout(() => {
      waiting.delete(timer);
      if (!document.isDirty) listener(document.uri);
    }, MARKING_MS);
    waiting.add(timer);
  };
  return vscode.Disposable.from(
    disk,
    disk.onDidChange(changedOnDisk),
    disk.onDidCreate(changedOnDisk),
    disk.onDidDelete(changedOnDisk),
    vscode.workspace.onDidSaveTextDocument(({ uri }) => listener(uri)),
    vscode.workspace.onDidChangeTextDocument(edited),
    { dispose: () => waiting.forEach((timer) => clearTimeout(timer)) },
  );
}

export function isSame(one: vscode.Uri, other: vscode.Uri): boolean {
  return one.toString() === other.toString();
}
