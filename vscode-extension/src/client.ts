/** The LSP client of one server process. */

import type { ChildProcessWithoutNullStreams } from "node:child_process";
import * as vscode from "vscode";
import {
  CloseAction,
  DidChangeConfigurationNotification,
  ErrorAction,
  type InitializeParams,
  LanguageClient,
  MessageType,
  type Middleware,
  RevealOutputChannelOn,
  ShowMessageNotification,
} from "vscode-languageclient/node";

import { notify } from "./notify";

export const DOCUMENTS = [
  { language: "graticule", scheme: "file" },
  { language: "graticule", scheme: "untitled" },
];

export class Client extends LanguageClient {
  constructor(
    process: ChildProcessWithoutNullStreams,
    log: vscode.LogOutputChannel,
    middleware: Middleware,
  ) {
    const streams = () => Promise.resolve({ reader: process.stdout, writer: process.stdin });
    super("graticule", "Graticule", streams, {
      documentSelector: DOCUMENTS,
      initializationOptions: serverSettings,
      middleware,
      outputChannel: log,
      traceOutputChannel: tracedBySetting(log),
      revealOutputChannelOn: RevealOutputChannelOn.Never,
      // Whoever started the process watches it, and reports its failures.
      initializationFailedHandler: () => false,
      errorHandler: {
        error: () => ({ action: ErrorAction.Continue, handled: true }),
        closed: () => ({ action: CloseAction.DoNotRestart, handled: true }),
      },
    });
    this.onNotification(ShowMessageNotification.type, ({ type, message }) => {
      const lesser = type === MessageType.Warning ? "warning" : "information";
      notify(type === MessageType.Error ? "error" : lesser, message);
    });
  }

  async sendSettings(): Promise<void> {
    const settings = { graticule: serverSettings() };
    await this.sendNotification(DidChangeConfigurationNotification.type, { settings });
  }

  /** The library calls this after a failed start, and would then throw because it failed. */
  override async stop(timeout?: number): Promise<void> {
    if (this.isRunning()) await super.stop(timeout);
  }

  /** Only to the log. The library forces some of these on the user, with their stack traces. */
  override error(message: string, data?: unknown): void {
    super.error(message, data, false);
  }

  protected override fillInitializeParams(params: InitializeParams): void {
    super.fillInitializeParams(params);
    params.capabilities.experimental = { graticuleStatus: true, graticuleTokenTypes: true };
  }
}

function serverSettings(): object {
  const settings = vscode.workspace.getConfiguration("graticule");
  return {
    inlayHints: settings.get("inlayHints"),
    codeLens: settings.get("codeLens"),
    diagnostics: { ...settings.get<object>("diagnostics"), pull: false },
  };
}

/** The library traces only to a channel at the level Trace. This view follows the setting alone. */
function tracedBySetting(log: vscode.LogOutputChannel): vscode.LogOutputChannel {
  const level = () =>
    vscode.workspace.getConfiguration("graticule").get("trace.server") === "off"
      ? vscode.LogLevel.Info
      : vscode.LogLevel.Trace;
  const onDidChangeLogLevel: vscode.Event<vscode.LogLevel> = (listener) =>
    vscode.workspace.onDidChangeConfiguration((change) => {
      if (change.affectsConfiguration("graticule.trace.server")) listener(level());
    });
  return Object.create(log, {
    logLevel: { get: level },
    onDidChangeLogLevel: { value: onDidChangeLogLevel },
    trace: { value: (message: string) => log.info(message) },
  }) as vscode.LogOutputChannel;
}
