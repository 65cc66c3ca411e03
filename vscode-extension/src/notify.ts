import * as vscode from "vscode";

import { literal } from "./text";

const SHOW = {
  information: vscode.window.showInformationMessage,
  warning: vscode.window.showWarningMessage,
  error: vscode.window.showErrorMessage,
};

export type Severity = keyof typeof SHOW;
export type Buttons = Record<string, () => unknown>;

/** Shows a notification without waiting for it, since the user may never answer. */
export function notify(severity: Severity, message: string, buttons: Buttons = {}): void {
  void SHOW[severity](literal(message), ...Object.keys(buttons)).then(
    (pressed) => pressed && buttons[pressed]?.(),
  );
}

/** A button's action that runs a command. */
export function command(id: string, ...parameters: unknown[]): () => unknown {
  return () => vscode.commands.executeCommand(id, ...parameters);
}
