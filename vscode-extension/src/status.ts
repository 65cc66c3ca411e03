/** The item in the status bar. */

import * as vscode from "vscode";

import type { Server, State } from "./server";

/** Most checks are over sooner, and a spinner for each keystroke would flicker. */
const SPINNER_DELAY_MS = 300;

const LABELS: Record<State["kind"], string> = {
  starting: "$(loading~spin) Graticule: starting",
  checking: "$(loading~spin) Graticule",
  ready: "$(check) Graticule",
  restricted: "$(shield) Graticule: restricted",
  virtual: "$(circle-slash) Graticule: no files",
  missing: "$(error) Graticule: no server",
  failed: "$(error) Graticule: stopped",
};

export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Left);
  item.name = "Graticule";
  item.command = "graticule.status";
  const draw = () => {
    const { state } = server;
    item.text = LABELS[state.kind];
    item.tooltip = describe(state);
    item.backgroundColor =
      "reason" in state ? new vscode.ThemeColor("statusBarItem.errorBackground") : undefined;
  };
  draw();
  item.show();

  let spinner: NodeJS.Timeout | undefined;
  return vscode.Disposable.from(
    item,
    { dispose: () => clearTimeout(spinner) },
    server.onDidChangeState((state) => {
      clearTimeout(spinner);
      if (state.kind === "checking") spinner = setTimeout(draw, SPINNER_DELAY_MS);
      else draw();
    }),
    vscode.commands.registerCommand("graticule.status", async () => {
      if ("program" in server.state || server.state.kind === "starting") {
        await vscode.commands.executeCommand("workbench.action.quickOpen", ">Graticule: ");
      } else {
        server.explain();
      }
    }),
  );
}

function describe(state: State): string {
  switch (state.kind) {
    case "starting":
      return "Starting the language server";
    case "checking":
    case "ready":
      return `Graticule ${state.version} is ${state.kind}\n${state.program}`;
    case "restricted":
      return "The language server starts once you trust the workspace";
    case "virtual":
      return "The language server needs files on disk";
    case "missing":
    case "failed":
      return state.reason;
  }
}
