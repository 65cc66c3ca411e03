/** Real VS Code with the packaged extension: code-server on loopback, shown in Chromium. */

import assert from "node:assert/strict";
import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, realpathSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import { setTimeout } from "node:timers/promises";
import { type Browser, type Locator, type Page, chromium } from "playwright-core";

import { isProgram } from "../../src/locate";
import { EXTENSION, PATH, which, write } from "../support";

const PATIENCE_MS = 180_000;
const ATTEMPT_MS = 5_000;

const QUIET_SETTINGS = {
  "chat.disableAIFeatures": true,
  "editor.autoClosingBrackets": "never",
  "editor.minimap.enabled": false,
  "editor.quickSuggestions": { other: "off" },
  "editor.suggestOnTriggerCharacters": false,
  "extensions.ignoreRecommendations": true,
  "files.autoSave": "off",
  "git.enabled": false,
  "remote.autoForwardPorts": false,
  "security.workspace.trust.startupPrompt": "never",
  "workbench.colorTheme": "Dark Modern",
  "workbench.reduceMotion": "on",
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

export async function until(what: string, holds: () => boolean | Promise<boolean>): Promise<void> {
  const deadline = Date.now() + PATIENCE_MS;
  while (!(await holds())) {
    assert.ok(Date.now() < deadline, `gave up waiting for ${what}`);
    await setTimeout(100);
  }
}

export class Workbench {
  private readonly home = realpathSync(mkdtempSync(path.join(tmpdir(), "graticule-vscode-")));
  readonly folder = path.join(this.home, "project");
  private server: ChildProcess | undefined;
  private browser: Browser | undefined;
  private shown: Page | undefined;

  get page(): Page {
    return this.shown ?? assert.fail("VS Code did not start");
  }

  /** Opens `folder`, not yet trusted, with no `graticule` on PATH. */
  async start(
    settings: object = {},
    screen: Parameters<Browser["newPage"]>[0] = {},
  ): Promise<void> {
    const address = await this.serve(settings);
    this.browser = await chromium.launch({
      executablePath: which("chromium"),
      args: ["--disable-gpu", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"],
      timeout: PATIENCE_MS,
    });
    this.shown = await this.browser.newPage({ viewport: { width: 1280, height: 900 }, ...screen });
    this.page.setDefaultTimeout(PATIENCE_MS);
    await this.page.goto(`${address}?folder=${encodeURIComponent(this.folder)}`);
  }

  async stop(): Promise<void> {
    await this.browser?.close();
    if (this.server?.pid && this.server.exitCode === null) {
      process.kill(-this.server.pid, "SIGKILL");
      await once(this.server, "exit");
    }
    rmSync(this.home, { recursive: true, force: true, maxRetries: 10 });
  }

  private async serve(settings: object): Promise<string> {
    const program = realpathSync(which("code-server"));
    // conda-forge's code-server needs the `node` that lies beside it.
    const folders = [path.dirname(program), ...PATH];
    const env = {
      PATH: folders.filter((each) => !isProgram(path.join(each, "graticule"))).join(path.delimiter),
      HOME: this.home,
      PYTHONPYCACHEPREFIX: process.env.PYTHONPYCACHEPREFIX,
      EXTENSIONS_GALLERY: "{}",
      VSCODE_CLI: "1", // or it would take PATH from a login shell
    };
    const data = path.join(this.home, "data");
    const places = ["--user-data-dir", data, "--extensions-dir", path.join(data, "extensions")];
    write(
      path.join(data, "User/settings.json"),
      JSON.stringify({ ...QUIET_SETTINGS, ...settings }),
    );
    mkdirSync(this.folder, { recursive: true });
    const vsix = path.join(EXTENSION, "graticule.vsix");
    execFileSync(program, [...places, "--install-extension", vsix], { env, timeout: PATIENCE_MS });

    const local = ["--bind-addr", "127.0.0.1:0", "--auth", "none"];
    const silent = ["--disable-telemetry", "--disable-update-check"];
    const server = spawn(program, [...places, ...local, ...silent], { env, detached: true });
    this.server = server;
    // Being in a process group of its own, it would outlive an interrupted test.
    process.once("SIGINT", () => void this.stop().finally(() => process.exit(130)));
    let log = "";
    for (const stream of [server.stdout, server.stderr]) {
      stream.on("data", (data: Buffer) => (log += data.toString()));
    }
    const address = () => /listening on (http:\/\/127\.0\.0\.1:\d+\/)/.exec(log)?.[1];
    await until("code-server", () => address() !== undefined || server.exitCode !== null);
    return address() ?? assert.fail(log);
  }

  get editor(): Locator {
    return this.page.locator(".editor-instance .monaco-editor").first();
  }

  get picker(): Locator {
    return this.page.locator(".quick-input-widget");
  }

  get hover(): Locator {
    return this.editor.locator(".monaco-hover:visible");
  }

  status(text: RegExp): Locator {
    return this.page.locator('.statusbar-item[id="graticule.graticule.status"]', { hasText: text });
  }

  notification(text: string | RegExp): Locator {
    return this.page.locator(".notifications-toasts .notification-list-item", { hasText: text });
  }

  output(text: string | RegExp): Locator {
    return this.page.locator(".output-view .view-lines", { hasText: text });
  }

  row(label: string): Locator {
    const exactly = this.page.locator(".label-name", { hasText: new RegExp(`^${label}$`) });
    return this.picker.locator(".monaco-list-row:visible", { has: exactly }).first();
  }

  /** Repeats an act that VS Code may drop, as it does a hover when the diagnostics change. */
  async insist(act: () => Promise<unknown>, outcome: Locator): Promise<void> {
    await until(outcome.toString(), async () => {
      await act();
      return outcome
        .first()
        .waitFor({ timeout: ATTEMPT_MS })
        .then(
          () => true,
          () => false,
        );
    });
  }

  async open(name: string): Promise<void> {
    const file = this.page.locator(".explorer-folders-view").getByText(name, { exact: true });
    const editor = this.page.locator(
      `.editor-instance .monaco-editor.focused[data-uri$="/${name}"]`,
    );
    await this.insist(() => file.dblclick(), editor);
  }

  async palette(title: string): Promise<void> {
    await this.insist(() => this.quickOpen(`>${title}`), this.row(title));
    await this.row(title).click();
  }

  async goTo(line: number, column: number): Promise<void> {
    await this.quickOpen(`:${line}:${column}`);
    await this.picker
      .getByText(`Go to line ${line}`)
      .or(this.picker.getByText(`line ${line} at`))
      .waitFor();
    await this.page.keyboard.press("Enter");
    await this.page.locator(".statusbar").getByText(`Ln ${line}, Col ${column}`).waitFor();
  }

  async trust(): Promise<void> {
    await this.palette("Workspaces: Manage Workspace Trust");
    const editor = this.page.locator(".workspace-trust-editor");
    await editor
      .getByRole("button", { name: /^Trust\b/ })
      .first()
      .click();
    await editor.getByText("You trust this folder").waitFor();
    await this.page.locator(".monaco-modal-editor-block .codicon-close").last().click();
    await editor.waitFor({ state: "detached" });
  }

  async screenshot(name: string): Promise<void> {
    await this.shown?.screenshot({ path: path.join(EXTENSION, "screenshots", `${name}.png`) });
  }

  private async quickOpen(text: string): Promise<void> {
    const input = this.picker.locator("input:focus");
    await this.page.keyboard.press("Escape");
    await this.insist(() => this.page.keyboard.press("F1"), input);
    await input.fill(text);
  }
}
