/** One run of the server: its process, and the client that speaks to it. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { createInterface } from "node:readline";
import { setTimeout } from "node:timers/promises";
import type * as vscode from "vscode";
import type { Middleware } from "vscode-languageclient";

import { Client } from "./client";
import { messageOf } from "./text";

const LAST_WORDS_MS = 1000;

export class Connection {
  readonly client: Client;
  /** Says why the process ended, once it has. */
  readonly ended: Promise<string>;
  private readonly process: ChildProcessWithoutNullStreams;

  constructor(program: string, log: vscode.LogOutputChannel, middleware: Middleware) {
    this.process = spawn(program, ["lsp"], { windowsHide: true });
    this.client = new Client(this.process, log, middleware);
    let lastWords = "";
    createInterface(this.process.stderr).on("line", (line) => {
      log.info(line);
      lastWords = line.trim() || lastWords;
    });
    this.ended = new Promise((resolve) => {
      const end = (status: number | null, signal: string | null) => {
        const how = signal ? `it was stopped by ${signal}` : `it ended with status ${status ?? 0}`;
        resolve(lastWords ? `${how}, after "${lastWords}"` : how);
      };
      this.process.on("error", (error: NodeJS.ErrnoException) => {
        // The file was there a moment ago, so it is the `#!` line that names nothing.
        resolve(error.code === "ENOENT" ? "its Python interpreter is missing" : error.message);
      });
      this.process.on("close", end);
      // A build that outlives the server holds its streams open, and so delays `close`.
      this.process.on("exit", (status, signal) => {
        void setTimeout(LAST_WORDS_MS).then(() => end(status, signal));
      });
    });
  }

  /** Rejects with the reason if the server does not answer. */
  async open(): Promise<void> {
    const refusal = this.client.start().then(
      () => undefined,
      (error: unknown) => setTimeout(2 * LAST_WORDS_MS, messageOf(error)),
    );
    const failure = await Promise.race([this.ended, refusal]);
    if (failure !== undefined) throw new Error(failure);
  }

  /** Ends the process, even one that hangs or is still starting. */
  async close(): Promise<void> {
    try {
      if (this.client.isRunning()) {
        await this.client.stop();
        await Promise.race([this.ended, setTimeout(LAST_WORDS_MS)]);
      }
    } catch {
      // The client has logged it.
    } finally {
      this.process.kill();
    }
  }
}
