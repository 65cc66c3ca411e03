/** Takes docs/images/vscode.png, in real VS Code with the real server. */

import * as path from "node:path";

import { Workbench } from "../test/editor/workbench";
import { CHECKOUT, which, write } from "../test/support";

const PROGRAM = `use std.pga3;

/// The area that an arm sweeps when its tip is moved.
fn swept(m: Motor, pivot: Point, tip: Point) {
    let moved = m >> tip;
    norm((pivot & tip) & moved) / 2
}

fn stopping_distance(speed: real[m/s], lag: real[s]) -> real[m] {
    let braking = speed ** 2 / 15[m/s^2];
    braking + lag
}
`;

const SETTINGS = {
  "breadcrumbs.enabled": false,
  "editor.fontSize": 14,
  "editor.matchBrackets": "never",
  "editor.scrollBeyondLastLine": false,
  "editor.lightbulb.enabled": "off",
  "editor.occurrencesHighlight": "off",
  "editor.padding.top": 10,
  "editor.hover.above": false,
  "graticule.server.path": which("graticule"),
  "window.commandCenter": false,
  "workbench.activityBar.location": "hidden",
  "workbench.layoutControl.enabled": false,
};

async function main(): Promise<void> {
  const code = new Workbench();
  try {
    write(path.join(code.folder, "rover.grat"), PROGRAM);
    await code.start(SETTINGS, { viewport: { width: 1000, height: 560 }, deviceScaleFactor: 2 });
    await code.open("rover.grat");
    await code.trust();
    await code.palette("View: Toggle Primary Side Bar Visibility");
    await code.editor.locator(".squiggly-error").waitFor();
    await code.editor.locator(".codelens-decoration a").first().waitFor();
    await code.editor.locator(".view-line", { hasText: /braking.?:/ }).waitFor();
    await code.goTo(11, 18);
    await code.page.mouse.move(0, 0);
    const offer = code.hover.getByText("Quick Fix");
    await code.insist(() => code.palette("Show or Focus Hover"), offer);
    await code.page.screenshot({ path: path.join(CHECKOUT, "docs/images/vscode.png") });
  } finally {
    await code.screenshot("front-page");
    await code.stop();
  }
}

void main();
