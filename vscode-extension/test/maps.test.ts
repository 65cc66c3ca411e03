/** The open maps, in a stand-in for VS Code and with a stand-in for the server. */

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { type TestContext, test } from "node:test";
import { setImmediate } from "node:timers/promises";

import type { Maps } from "../src/maps";

const FILE = "file:///a.grat";
const ENTRY = { name: "f", kind: "fn" };

function event<T>() {
  const listeners = new Set<(value: T) => void>();
  const on = (listener: (value: T) => void) => {
    listeners.add(listener);
    return { dispose: () => listeners.delete(listener) };
  };
  const fire = (value: T) => listeners.forEach((listener) => listener(value));
  return Object.assign(on, { fire });
}

const uri = (text: string) => ({ path: text, toString: () => text });
const drawing = (page: string) => ({ page, sources: { "/a.grat": FILE } });
const document = { uri: uri(FILE), isDirty: false };
const [edits, closing] = [event<object>(), event<undefined>()];
const webview = { html: "", postMessage: () => true, onDidReceiveMessage: event() };
const disk = { onDidChange: event(), onDidCreate: event(), onDidDelete: event() };

const STAND_INS = {
  vscode: {
    Uri: { parse: uri },
    ViewColumn: {},
    Disposable: {
      from: (...parts: { dispose?: () => void }[]) => ({
        dispose: () => parts.forEach((part) => part.dispose?.()),
      }),
    },
    CancellationTokenSource: class {
      token = { isCancellationRequested: false };
      cancel = () => (this.token.isCancellationRequested = true);
    },
    window: {
      visibleTextEditors: [],
      createWebviewPanel: () => ({
        webview,
        visible: true,
        onDidChangeViewState: event(),
        onDidDispose: closing,
        dispose: () => closing.fire(undefined),
      }),
    },
    workspace: {
      textDocuments: [document],
      createFileSystemWatcher: () => disk,
      onDidSaveTextDocument: event(),
      onDidChangeTextDocument: edits,
    },
  },
  "./client": {},
  "./protocol": { execute: () => Promise.resolve(drawing("drawn again")) },
};

/** `answers` has a way to finish each drawing that the user asked for. */
function opened(context: TestContext) {
  const load = createRequire(__filename);
  const loader = load("node:module") as { _load: (name: string, ...rest: unknown[]) => unknown };
  const usual = loader._load;
  loader._load = (name, ...rest) => Reflect.get(STAND_INS, name) ?? usual(name, ...rest);
  const module = load("../src/maps") as { Maps: new (...parts: unknown[]) => Maps };
  loader._load = usual;

  const answers: ((drawn: object) => void)[] = [];
  const jobs = { draw: () => new Promise((resolve) => answers.push(resolve)) };
  const maps = new module.Maps({ client: () => Promise.resolve({}) }, jobs);
  context.mock.timers.enable({ apis: ["setTimeout"] });
  context.after(() => maps.dispose());
  return { answers, show: () => maps.show({} as never, FILE, ENTRY as never) };
}

test("a slow map does not replace one that was asked for later", async (context) => {
  const { answers, show } = opened(context);
  const [first, second] = [show(), show()];
  answers[1]?.(drawing("second"));
  await second;
  answers[0]?.(drawing("first"));
  await first;
  assert.equal(webview.html, "second");
});

for (const [change, isDirty, page] of [
  ["a file that is reloaded from the disk redraws its map", false, "drawn again"],
  ["typing does not redraw a map", true, "first"],
] as const) {
  test(change, async (context) => {
    const { answers, show } = opened(context);
    const shown = show();
    answers[0]?.(drawing("first"));
    await shown;
    document.isDirty = false;
    edits.fire({ document, contentChanges: [{}] });
    document.isDirty = isDirty;
    context.mock.timers.tick(1000);
    context.mock.timers.tick(1000);
    await setImmediate();
    assert.equal(webview.html, page);
  });
}
