/** One sitting in real VS Code. Each step starts where the last ended, and leaves a screenshot. */

import assert from "node:assert/strict";
import { existsSync, rmSync } from "node:fs";
import * as path from "node:path";
import { after, before, test } from "node:test";

import { read, which, write } from "../support";
import { Workbench, until } from "./workbench";

const REACH = `fn reach(v: real[m/s], t: real[s]) -> real[m] {
    v * t
}

test one_hour { assert_near(reach(1[m/s], 1[h]), 3.6[km], 1[mm]); }
`;

const LINE = `chip roomy { topology = grid(2, 2); }
chip cramped { topology = grid(1, 1); }
kernel stage(in x: int, out y: int) { loop { send(y, recv(x)); } }
system line(in x: int, out y: int) { chan c: int; node a = stage(x, c); node b = stage(c, y); }
`;

/** The map is of a system whose kernels are in another file. */
const ECHO = `kernel echo(in x: int, out y: int) { loop { send(y, recv(x)); } }
kernel ask(in x: int, in answer: int, out question: int) {
    loop { send(question, recv(x)); let heard = recv(answer); }
}
`;

const RING = `use echo;
chip board { topology = grid(2, 2); }
system ring(in x: int) {
    chan c[2]: int;
    node client = ask(x, c[1], c[0]);
    node server = echo(c[0], c[1]);
}
`;

const SLOW = `fn slow() -> real {
    var x = 1.0;
    for i in 0..1000000000 { for j in 0..1000000000 { x = sin(x) + 1; } }
    x
}
`;

const code = new Workbench();
const file = (name: string) => path.join(code.folder, name);
const errors = () => code.editor.locator(".squiggly-error");
const lens = (title: RegExp) => code.editor.locator(".codelens-decoration a", { hasText: title });
const preview = () => code.page.frameLocator("iframe.webview").frameLocator("#active-frame");
const press = (key: string) => code.page.keyboard.press(key);
const ready = () =>
  code
    .status(/^\s*Graticule\s*$/)
    .locator(".codicon-check")
    .waitFor();

/** The real server, behind a script that notes the process id of each start. */
function installServer(name: string): void {
  const script = `#!/bin/sh\necho $$ >> '${file(".starts")}'\nexec '${which("graticule")}' "$@"\n`;
  write(file(name), script, 0o755);
}

function starts(): number[] {
  return existsSync(file(".starts")) ? read(file(".starts")).trim().split("\n").map(Number) : [];
}

function isAlive(id: number): boolean {
  try {
    return process.kill(id, 0);
  } catch {
    return false;
  }
}

function configure(settings: object): void {
  write(file(".vscode/settings.json"), JSON.stringify(settings));
}

async function typeAfterTheProduct(text: string): Promise<void> {
  await code.open("reach.grat");
  await code.goTo(2, 10);
  await code.page.keyboard.type(text);
}

async function button(message: string | RegExp, name: string): Promise<void> {
  await code.notification(message).getByRole("button", { name }).click();
}

let broken = false;

function step(name: string, act: () => Promise<void>): void {
  test(name, async (context) => {
    if (broken) {
      context.skip("an earlier step failed");
      return;
    }
    broken = true;
    try {
      await act();
    } finally {
      await code.screenshot(name.replace(/\W+/g, "-"));
    }
    await code.palette("Notifications: Clear All Notifications");
    broken = false;
  });
}

before(async () => {
  write(file("reach.grat"), REACH);
  write(file("line.grat"), LINE);
  write(file("slow.grat"), SLOW);
  write(file("echo.grat"), ECHO);
  write(file("ring.grat"), RING);
  configure({});
  installServer(".venv/bin/graticule");
  await code.start();
});

after(() => code.stop());

step("Restricted Mode highlights, and runs nothing", async () => {
  await code.open("reach.grat");
  await code.status(/restricted/).waitFor();
  const colour = (word: string) =>
    code.editor
      .locator(".view-line span span")
      .getByText(word, { exact: true })
      .first()
      .getAttribute("class", { timeout: 1000 })
      .catch(() => null);
  await until("highlighting", async () => {
    const colours = await Promise.all(["fn", "reach", "real"].map(colour));
    return new Set(colours.filter(Boolean)).size === 3;
  });
  await code.palette("Graticule: Restart Server");
  await code.palette("Graticule: Run Tests");
  await code.notification("only in a workspace that you trust").waitFor();
  assert.deepEqual(starts(), []);
});

step("trust starts the server of the workspace's environment", async () => {
  await code.trust();
  await ready();
  assert.notEqual(starts().length, 0);
});

step("a mistake gets a squiggle and a hover", async () => {
  await typeAfterTheProduct(" + t");
  await errors().first().waitFor();
  const explained = code.hover.filter({ hasText: /cannot add.*dimension-mismatch/s });
  await code.insist(() => code.palette("Show or Focus Hover"), explained);
});

step("the mistake's code links to its explanation", async () => {
  const link = code.hover.getByText("dimension-mismatch", { exact: true });
  await code.insist(() => code.palette("Show or Focus Hover"), link);
  await link.click();
  await preview().getByRole("heading", { name: "dimension-mismatch" }).waitFor();
  await code.page.locator(".tab", { hasText: "dimension-mismatch" }).click({ button: "middle" });
});

step("the quick fix mends it", async () => {
  await code.open("reach.grat");
  const fix = code.page.locator(".action-widget .monaco-list-row", { hasText: "Multiply by" });
  await code.insist(() => code.palette("Quick Fix..."), fix);
  await press("Enter");
  await code.editor
    .getByText(/1\[m\/s\]/)
    .nth(1)
    .waitFor();
  await errors().first().waitFor({ state: "detached" });
});

step("Run offers an example, and runs the unsaved text", async () => {
  await code.palette("Graticule: Run");
  await code.row("reach").click();
  await code.picker.getByText("The input as JSON").waitFor();
  const input = code.picker.locator("input:focus");
  assert.deepEqual(Object.keys(JSON.parse(await input.inputValue()) as object), ["v", "t"]);
  await input.fill('{"v": 3');
  await code.picker.getByText("not valid JSON").waitFor();
  await input.fill('{"v": 3, "t": 2}');
  await press("Enter");
  await code.output(/output:\s\{"result":\s8\}/).waitFor();
});

step("the Run lens offers the last input, and a wrong one stays text", async () => {
  await code.insist(
    () => lens(/Run$/).click({ force: true }),
    code.picker.getByText("The input as JSON"),
  );
  const input = code.picker.locator("input:focus");
  assert.equal(await input.inputValue(), '{"v": 3, "t": 2}');
  await input.fill('{"v": 3, "t": 2, "[a](command:b)": 1}');
  await press("Enter");
  const refusal = code.notification("(command:b)");
  await refusal.waitFor();
  assert.equal(await refusal.locator(".notification-list-item-message a").count(), 0);
});

step("Run Tests reports a failure, and its lens a pass", async () => {
  await code.palette("Graticule: Run Tests");
  await code.notification("1 of 1 test failed: one_hour").waitFor();
  await errors().first().waitFor();
  await code.open("reach.grat");
  await code.palette("File: Revert File");
  await errors().first().waitFor({ state: "detached" });
  await code.insist(
    () => lens(/Run.test/).click({ force: true }),
    code.output(/passed\s+one_hour/),
  );
});

step("Build Target shows which chips are feasible", async () => {
  await code.open("line.grat");
  await code.palette("Graticule: Build Target");
  await code.row("line").click();
  await code.row("roomy").getByText("feasible", { exact: true }).waitFor();
  await code.picker.locator("input:focus").fill("cramped");
  await code.row("cramped").getByText("not feasible").waitFor();
  assert.match(await code.row("cramped").innerText(), /kernel|slot/);
  await code.picker.locator("input:focus").fill("");
});

step("Run on Chip runs a system there", async () => {
  await code.palette("Graticule: Run on Chip");
  await code.row("line").click();
  await code.row("roomy").click();
  await code.picker.getByText("The input as JSON").waitFor();
  await code.picker.locator("input:focus").fill('{"x": [4, 5]}');
  await press("Enter");
  await code.output(/line\son\sroomy.*output:\s\{"y":\s\[4,\s5\]\}/s).waitFor();
});

step("a build that cannot fit says why", async () => {
  await code.palette("Graticule: Build Target");
  await code.row("line").click();
  await code.picker.getByPlaceholder("Choose a chip").fill("cramped");
  await code.row("cramped").click();
  await code.notification(/Cannot build.*cramped/).waitFor();
  await errors().first().waitFor();
});

step("a build writes files, and opens one", async () => {
  await code.open("reach.grat");
  await code.palette("Graticule: Build Target");
  await code.row("reach").click();
  await code.row("cpu").click();
  await button("Built reach for cpu in build/reach-cpu", "Open File");
  assert.ok(existsSync(file("build/reach-cpu/reach.o")));
  await code.row("report.json").waitFor();
  await code.row("reach.h").click();
  await code.page.locator('.monaco-editor[data-uri$="/reach.h"]').waitFor();
});

const tab = (name: string) => preview().getByRole("tab", { name });
const editorTab = (title: string) => code.page.locator(".tab", { hasText: title });
const drawn = () => preview().locator("#panel[aria-busy=false]").waitFor();
const banner = (text: RegExp) => preview().locator("#banner", { hasText: text });

step("Show Map opens beside the source, and a click goes there", async () => {
  await code.open("ring.grat");
  await code.page.locator(".editor-actions").getByRole("button", { name: "Show Map" }).click();
  await code.row("ring").click();
  await code.row("board").click();
  await code.picker.getByText("The input as JSON").waitFor();
  await code.picker.locator("input:focus").fill('{"x": [1, 2, 3]}');
  await press("Enter");
  await drawn();
  await preview().locator("html[data-theme=dark]").waitFor();
  await preview().getByRole("option", { name: "client" }).click();
  await code.editor.locator(".selected-text").waitFor();
  await editorTab("ring.grat").click();
  await code.page.locator(".statusbar").getByText("Ln 5, Col 16 (6 selected)").waitFor();
});

step("the map follows the theme, and exports a view", async () => {
  configure({ "workbench.colorTheme": "Light Modern" });
  await preview().locator("html[data-theme=light]").waitFor();
  await tab("Braid").click();
  await drawn();
  await preview().locator("#export").click();
  await code.picker.getByRole("button", { name: "OK" }).click();
  await code.notification("Saved ring-braid.svg").waitFor();
  assert.match(read(file("ring-braid.svg")), /^<svg.*client/s);
  await preview().locator("#time").fill("0");
  // The palette is opened after an Escape, which in the map would clear the selection.
  await editorTab("ring.grat").click();
});

step("an error in a used file leaves the last good map", async () => {
  write(file("echo.grat"), ECHO.replace("recv(x)", "recv(z)"));
  await banner(/last good map.*echo\.grat:1.*`z`/).waitFor();
});

step("a map that lacked a mesh is drawn once the mesh is there", async () => {
  write(file("echo.grat"), `${ECHO}\nmesh plate { file = "plate.obj"; }\n`);
  await banner(/last good map.*plate\.obj/).waitFor();
  write(file("plate.obj"), "v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n");
  await banner(/./).waitFor({ state: "hidden" });
});

step("a save redraws the map, and keeps its view, time and selection", async () => {
  await code.goTo(6, 16);
  await code.page.keyboard.type("2");
  write(file("echo.grat"), ECHO);
  await press("Control+s");
  await preview().getByRole("option", { name: "server2" }).waitFor();
  await drawn();
  await preview().getByRole("option", { name: "client", selected: true }).waitFor();
  assert.equal(await tab("Braid").getAttribute("aria-selected"), "true");
  assert.equal(await preview().locator("#time").inputValue(), "0");
  assert.equal(await preview().locator("#subtitle").innerText(), "on board");
  assert.equal(await banner(/./).count(), 0);
});

step("a deadlock offers its map, which opens on the braid", async () => {
  await editorTab("Map of ring").click({ button: "middle" });
  // The inputs given so far would not show it.
  write(
    file("echo.grat"),
    ECHO.replace("send(y, recv(x));", "let n = recv(x); if n != 7 { send(y, n); }"),
  );
  await code.open("ring.grat");
  await errors().first().waitFor();
  await code.goTo(3, 9);
  const offer = code.page.locator(".action-widget .monaco-list-row", { hasText: "on the map" });
  await code.insist(() => code.palette("Quick Fix..."), offer);
  await offer.click({ force: true });
  await drawn();
  assert.equal(await tab("Braid").getAttribute("aria-selected"), "true");
});

step("a long run can be cancelled", async () => {
  await editorTab("Map of ring").click({ button: "middle" });
  await code.open("slow.grat");
  await code.palette("Graticule: Run");
  await code.row("slow").click();
  await button("Running slow", "Cancel");
  await code.output(/cancelled/).waitFor();
});

step("completion has the server's items, and each snippet once", async () => {
  await code.open("slow.grat");
  await code.goTo(6, 1);
  await code.page.keyboard.type("kern");
  const offered = code.editor.locator(".suggest-widget.visible .monaco-list-row");
  await code.insist(() => press("Control+Space"), offered.locator(".codicon-symbol-keyword"));
  assert.equal(await offered.locator(".codicon-symbol-snippet").count(), 1);
  await offered.locator(".codicon-symbol-snippet").click();
  await code.editor.getByText("recv").waitFor();
});

step("settings reach the running server", async () => {
  await lens(/Run/).first().waitFor();
  configure({ "graticule.codeLens.enable": false, "graticule.trace.server": "messages" });
  await lens(/Run/).first().waitFor({ state: "detached" });
  await code.palette("Graticule: Show Server Log");
  await code.open("line.grat");
  await code.output(/Sending|Received/).waitFor();
});

step("Restart Server replaces the process, and so does a crash", async () => {
  const first = starts().length;
  await code.palette("Graticule: Restart Server");
  await until("a new server", () => starts().length === first + 1);
  const [current, ...earlier] = starts().reverse();
  await until("the old server to end", () => !earlier.some(isAlive));
  // The status bar may still show the old server's tick, so the new one has to answer.
  const slip = " + t";
  await typeAfterTheProduct(slip);
  await errors().first().waitFor();
  for (let left = slip.length; left > 0; left--) await press("Backspace");
  await errors().first().waitFor({ state: "detached" });
  process.kill(current ?? assert.fail(), "SIGKILL");
  await until("another server", () => starts().length === first + 2);
  await typeAfterTheProduct(slip);
  await errors().first().waitFor();
  assert.equal(await code.notification(/./).count(), 0);
});

step("a missing server comes with instructions", async () => {
  rmSync(file(".venv"), { recursive: true });
  await code.palette("Graticule: Restart Server");
  await code.status(/no server/).waitFor();
  await errors().first().waitFor({ state: "detached" });
  await button(/was not found.*pip install \./, "How to Install");
  await preview().getByText("Install the language server").waitFor();
});

step("a server that cannot start says why", async () => {
  write(file("broken"), "#!/bin/sh\necho 'No module named graticule' >&2\nexit 3\n", 0o755);
  configure({ "graticule.server.path": "./broken" });
  await code.notification(/status 3.*No module named graticule/).waitFor();
  await code.status(/stopped/).waitFor();
  assert.equal(await code.notification(/./).count(), 1);
});

step("the setting names another server", async () => {
  installServer("my tools/graticule");
  configure({ "graticule.server.path": "${workspaceFolder}/my tools/graticule" });
  await ready();
  await code.open("reach.grat");
  await errors().first().waitFor();
});
