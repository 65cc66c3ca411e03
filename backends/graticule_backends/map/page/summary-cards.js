// The summary's figures as cards, the way from the Landauer bound, and the outputs.

import { svg } from "./dom.js";
import { figuresOf, powerOfTen } from "./figures.js";
import { count, quantity } from "./format.js";
import { HEADING, INSET, WIDE, fitted, label, path, picture, stroke } from "./marks.js";

/** @typedef {import("./theme.js").Theme} Theme */

const GAP = 10;
const CARD_HEIGHT = 80;
const ROW = 21;
const MOST_OUTPUTS = 8;

/** @param {Run} run @param {Theme} theme @param {number} width */
export function drawCards(run, theme, width) {
  const figures = figuresOf(run);
  const columns = width < WIDE ? 2 : 4;
  const wide = (width - 2 * INSET + GAP) / columns - GAP;
  const cards = figures.map(({ name, value, text, note, isShare }, index) => {
    const [x, y] = [
      INSET + (index % columns) * (wide + GAP),
      Math.floor(index / columns) * (CARD_HEIGHT + GAP),
    ];
    const card = svg(
      "g",
      { transform: path`translate(${x} ${y})`, "data-figure": name },
      svg("rect", { width: wide, height: CARD_HEIGHT, rx: 8, fill: theme.page }),
      label(name, 12, 20, theme.muted),
      label(text, 12, 47, theme.ink, { "font-size": 22, "font-weight": 600 }),
      label(fitted(note, wide - 18, 11.5), 12, 67, theme.muted, { "font-size": 11.5 }),
    );
    if (isShare) {
      const meter = (/** @type {number} */ share) => path`M100 40h${(wide - 114) * share}`;
      card.append(stroke(meter(1), theme.line, 6), stroke(meter(value ?? 0), theme.accent, 6));
    }
    return card;
  });
  return picture(width, (figures.length / columns) * (CARD_HEIGHT + GAP), ...cards);
}

/** On a scale of powers of ten. @param {Run["summary"]} summary @param {Theme} theme @param {number} width */
export function drawLandauer({ landauer, energyJoules }, theme, width) {
  const heading = label("Distance from the Landauer bound", INSET, 16, theme.ink, HEADING);
  if (!landauer.ratio) {
    const why = landauer.bits
      ? "The chip's costs add up to no energy."
      : "Nothing ran, so no bit was erased.";
    return picture(width, 50, heading, label(why, INSET, 38, theme.muted));
  }
  const reached = Math.log10(landauer.ratio);
  const [least, most] = [Math.min(0, Math.floor(reached)), Math.max(1, Math.ceil(reached))];
  const x = (/** @type {number} */ power) =>
    INSET + 18 + ((power - least) / (most - least)) * (width - 2 * INSET - 36);
  const powers = Array.from({ length: most - least + 1 }, (_, index) => least + index);
  const every = Math.ceil((45 * powers.length) / width);
  const small = { "font-size": 11, "text-anchor": "middle" };
  const bound = `${quantity(landauer.joules, "J")}: ${count(landauer.bits, "bit")} at ${landauer.kelvin} K`;
  return picture(
    width,
    88,
    heading,
    stroke(
      path`M${x(least)} 52H${x(most)}` + powers.map((power) => path`M${x(power)} 52v7`).join(""),
      theme.faint,
      1,
    ),
    stroke(path`M${x(0)} 52H${x(reached)}`, theme.accent, 4),
    svg("circle", {
      cx: x(0),
      cy: 52,
      r: 5,
      fill: theme.surface,
      stroke: theme.accent,
      "stroke-width": 2,
    }),
    svg("circle", { cx: x(reached), cy: 52, r: 6, fill: theme.accent }),
    ...powers
      .filter((power) => power % every === 0)
      .map((power) => label(`${powerOfTen(power)} ×`, x(power), 73, theme.muted, small)),
    label(`The bound, ${bound}`, INSET, 38, theme.muted),
    label(`This run, ${quantity(energyJoules, "J")}`, width - INSET, 38, theme.ink, {
      "text-anchor": "end",
    }),
  );
}

/** @param {Run["summary"]} summary @param {Theme} theme @param {number} width */
export function drawOutputs({ outputs }, theme, width) {
  const rows = outputs
    .slice(0, MOST_OUTPUTS)
    .map((port) => [
      fitted(port.name, width / 4, 12),
      count(port.values),
      quantity(port.meanLatencySeconds, "s"),
      quantity(port.throughputPerSecond, "Hz"),
    ]);
  if (outputs.length > rows.length) rows.push([`and ${count(outputs.length - rows.length)} more`]);
  if (rows.length) rows.unshift(["Output", "Values", "Mean latency", "Throughput"]);
  const cells = rows.flatMap((row, line) =>
    row.map((text, column) => {
      const x = column ? ((width - INSET) * (column + 1)) / 4 : INSET;
      const style = { "text-anchor": column ? "end" : "start", ...(!line && !column && HEADING) };
      return label(text, x, 16 + ROW * line, line || !column ? theme.ink : theme.muted, style);
    }),
  );
  const rule = stroke(rows.length ? path`M${INSET} 22.5H${width - INSET}` : "", theme.line, 1);
  return picture(width, ROW * rows.length + 4, rule, ...cells);
}
