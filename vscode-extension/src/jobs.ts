/** Builds, runs and tests: each shows its progress, can be cancelled, and reports its outcome. */

import { randomUUID } from "node:crypto";
import * as path from "node:path";
import * as vscode from "vscode";
import { ExecuteCommandRequest, ResponseError, WorkDoneProgress } from "vscode-languageclient/node";

import type { Client } from "./client";
import { type LastInput, inputMistake, suggestedInput, takesNoInput } from "./input";
import { command, notify } from "./notify";
import type { Argument, Commands, Entry, Problem, Result } from "./protocol";
import { capitalised, counted, literal, messageOf, oneLine } from "./text";

const REPORT = "report.json";

export class Jobs {
  constructor(
    private readonly output: vscode.OutputChannel,
    private readonly memory: vscode.Memento,
  ) {}

  async build(client: Client, { uri, name, target }: Argument<"graticule.buildTarget">) {
    const title = `Building ${name} for ${target}`;
    const report = await this.execute(client, title, "graticule.buildTarget", {
      uri,
      name,
      target,
    });
    if (!report) return;
    const written = (file: string) => vscode.Uri.file(path.join(report.directory, file));
    const files = [...report.files, REPORT];
    this.write(
      title,
      files.map((file) => `wrote ${written(file).fsPath}`),
    );
    const folder = vscode.workspace.asRelativePath(report.directory);
    notify("information", `Built ${name} for ${target} in ${folder}.`, {
      "Open File": () => openOneOf(files.map(written)),
      "Reveal Folder": command("revealInExplorer", written(REPORT)),
    });
  }

  async run(client: Client, uri: string, entry: Entry, target?: string) {
    const input = takesNoInput(entry.example) ? {} : await this.askForInput(uri, entry);
    if (!input) return;
    const { name } = entry;
    const title = `Running ${name}${target ? ` on ${target}` : ""}`;
    const argument = { uri, name, target, input };
    const result = await this.execute(client, title, "graticule.runEntry", argument);
    if (!result) return;
    this.write(title, [
      `input:  ${oneLine(input)}`,
      `output: ${oneLine(result.output)}`,
      ...result.notes.map((note) => `note: ${note}`),
    ]);
    this.output.show(true);
  }

  async test(client: Client, { uri, name }: Argument<"graticule.runTests">) {
    const file = path.posix.basename(vscode.Uri.parse(uri).path);
    const title = `Testing ${name ?? file}`;
    const result = await this.execute(client, title, "graticule.runTests", { uri, name });
    if (!result) return;
    const { tests, diagnostics } = result;
    if (tests.length === 0) {
      notify("information", `${file} has no tests.`);
      return;
    }
    const verdicts = tests.map((test) => `${test.passed ? "passed" : "FAILED"}  ${test.name}`);
    this.write(title, [...verdicts, ...diagnostics.map(describe)]);
    const failed = tests.filter((test) => !test.passed).map((test) => test.name);
    const all = counted(tests.length, "test");
    if (failed.length === 0) notify("information", `${all} passed.`);
    else this.fail(`${failed.length} of ${all} failed: ${failed.join(", ")}.`, diagnostics);
  }

  private async askForInput(uri: string, { name, example }: Entry): Promise<object | undefined> {
    const key = JSON.stringify(["input", 1, uri, name]);
    const text = await vscode.window.showInputBox({
      title: literal(`Run ${name}`),
      prompt: "The input as JSON, with each number in the unit that is declared for it.",
      value: suggestedInput(example, this.memory.get<LastInput>(key)),
      ignoreFocusOut: true,
      validateInput: (typed) => literal(inputMistake(typed) ?? ""),
    });
    if (text === undefined) return undefined;
    await this.memory.update(key, { text, example: oneLine(example) } satisfies LastInput);
    return JSON.parse(text) as object;
  }

  /** Gives nothing if the command was cancelled or failed, which it has then reported. */
  private async execute<C extends keyof Commands>(
    client: Client,
    title: string,
    id: C,
    argument: Argument<C>,
  ): Promise<Result<C> | undefined> {
    const location = vscode.ProgressLocation.Notification;
    const options = { title: literal(title), location, cancellable: true };
    return vscode.window.withProgress(options, async (progress, cancellation) => {
      const workDoneToken = randomUUID();
      const listening = client.onProgress(WorkDoneProgress.type, workDoneToken, ({ message }) => {
        if (message) progress.report({ message: literal(message) });
      });
      const params = { command: id, arguments: [argument], workDoneToken };
      try {
        const { type } = ExecuteCommandRequest;
        return (await client.sendRequest(type, params, cancellation)) as Result<C>;
      } catch (error) {
        if (cancellation.isCancellationRequested) {
          this.write(title, ["cancelled"]);
        } else {
          const problems = problemsOf(error);
          const reason = client.isRunning() ? messageOf(error) : "the language server stopped";
          this.write(title, problems.length > 0 ? problems.map(describe) : [reason]);
          this.fail(capitalised(reason), problems);
        }
        return undefined;
      } finally {
        listening.dispose();
      }
    });
  }

  private fail(message: string, problems: Problem[]): void {
    notify("error", message, {
      ...(problems.length > 0 && { "Show Problems": command("workbench.actions.view.problems") }),
      "Show Output": () => this.output.show(),
    });
  }

  /** All at once, so that the lines of jobs that overlap do not mingle. */
  private write(title: string, lines: string[]): void {
    this.output.appendLine([title, ...lines.map((line) => `  ${line}`), ""].join("\n"));
  }
}

function problemsOf(error: unknown): Problem[] {
  if (!(error instanceof ResponseError)) return [];
  return (error.data as { diagnostics?: Problem[] } | undefined)?.diagnostics ?? [];
}

/** The output panel makes a link of `file:line:column`. */
function describe({ file, line, column, severity, code, message }: Problem): string {
  return `${file}:${line}:${column}: ${severity}[${code}]: ${message}`;
}

async function openOneOf(files: vscode.Uri[]): Promise<void> {
  const items = files.map((uri) => ({ label: literal(path.basename(uri.fsPath)), uri }));
  const picked = await vscode.window.showQuickPick(items, { placeHolder: "Choose a built file" });
  if (picked) await vscode.commands.executeCommand("vscode.open", picked.uri);
}
