// The figures of two runs, and the change from one to the other.

import { present, svg } from "./dom.js";
import { figuresOf } from "./figures.js";
import { clamp, percent, quantity } from "./format.js";
import { HEADING, INSET, WIDE, fitted, label, path, stroke } from "./marks.js";

const ROW = 20;
const HEAD = 26;

/** @typedef {{ name: string, value: number | null, text: string, isShare: boolean }} Row */

/** @param {Run} run @param {number} time @returns {Row[]} */
function energiesOf({ summary, timeline: { totalPower, seconds, bins } }, time) {
  const width = seconds / bins;
  const spent = totalPower.reduce(
    (sum, watts, bin) => sum + watts * clamp(time - bin * width, 0, width),
    0,
  );
  const soFar = { name: "all, so far", joules: time < seconds ? spent : summary.energyJoules };
  return [soFar, ...summary.energyTerms].map(({ name, joules }) => ({
    name,
    value: joules,
    text: quantity(joules, "J"),
    isShare: false,
  }));
}

/** From the first to the second; between shares, in points. @param {Row | undefined} a @param {Row | undefined} b */
function change(a, b) {
  if (typeof a?.value !== "number" || typeof b?.value !== "number") return "–";
  const difference = b.value - a.value;
  if (a.text === b.text) return "same";
  const sign = difference > 0 ? "+" : "−";
  if (a.isShare) return `${sign}${(100 * Math.abs(difference)).toFixed(1)} pt`;
  if (!a.value) return "from 0";
  const ratio = b.value / a.value;
  return ratio >= 10 ? `× ${ratio.toFixed(0)}` : sign + percent(Math.abs(ratio - 1));
}

/** @param {string} title @param {Row[][]} sides @param {import("./theme.js").Theme} theme @param {number} width */
function table(title, sides, theme, width) {
  const names = [...new Set(sides.flat().map(({ name }) => name))];
  const ends = [0.58, 0.81, 1].map((share) => share * width);
  /** @param {string[]} cells @param {number} y @param {(column: number) => string} fill */
  const figures = (cells, y, fill) =>
    cells.map((text, column) =>
      label(text, present(ends[column]), y, fill(column), { "text-anchor": "end" }),
    );
  const rows = names.map((name, line) => {
    const [a, b] = sides.map((side) => side.find((row) => row.name === name));
    const [y, changed] = [HEAD + 14 + ROW * line, change(a, b)];
    return svg(
      "g",
      { "data-figure": name },
      label(fitted(name, 0.38 * width, 12), 0, y, theme.muted),
      ...figures([a?.text ?? "–", b?.text ?? "–", changed], y, (column) =>
        column === 2 && changed === "same" ? theme.muted : theme.ink,
      ),
    );
  });
  const group = svg(
    "g",
    {},
    label(title, 0, 16, theme.ink, HEADING),
    ...figures(["A", "B", "A to B"], 16, () => theme.muted),
    stroke(path`M0 22.5H${width}`, theme.line, 1),
    ...rows,
  );
  return { group, height: HEAD + ROW * names.length + 4 };
}

/** Side by side, if there is room. @param {Run[]} runs @param {number} time @param {import("./theme.js").Theme} theme @param {number} width */
export function drawTables(runs, time, theme, width) {
  const isStacked = width < WIDE;
  const wide = (isStacked ? width : width / 2) - 2 * INSET;
  const totals = table("In all", runs.map(figuresOf), theme, wide);
  const energies = table(
    "Energy by term",
    runs.map((run) => energiesOf(run, time)),
    theme,
    wide,
  );
  const [x, y] = isStacked ? [INSET, totals.height] : [width / 2 + INSET, 0];
  totals.group.setAttribute("transform", `translate(${INSET} 0)`);
  energies.group.setAttribute("transform", `translate(${x} ${y})`);
  return {
    group: svg("g", {}, totals.group, energies.group),
    height: Math.max(totals.height, y + energies.height),
  };
}
