// A legend entry is drawn as SVG, for the page and for an export alike.

import { SANS, svg, textWidth } from "./dom.js";

export const LEGEND_HEIGHT = 30;
const SIZE = 12;
const MIDDLE = 11;
const RAMP_WIDTH = 150;
const RAMP_BANDS = 30;

/** Those whose condition holds. @param {[unknown, LegendEntry][]} entries */
export function wantedEntries(entries) {
  return entries.flatMap(([isWanted, entry]) => (isWanted ? [entry] : []));
}

/** @param {Swatch} kind @param {string} colour @param {number} x Its centre. */
function swatch(kind, colour, x, size = 11) {
  const [y, half] = [MIDDLE, size / 2];
  const stroke = { stroke: colour, "stroke-width": 2, fill: "none" };
  switch (kind) {
    case "box":
      return svg("rect", {
        x: x - half,
        y: y - half,
        width: size,
        height: size,
        rx: 2,
        fill: colour,
      });
    case "dot":
      return svg("circle", { cx: x, cy: y, r: half, fill: colour });
    case "ring":
      return svg("circle", { cx: x, cy: y, r: half, ...stroke });
    case "diamond":
      return svg("path", { d: `M${x - 6} ${y}l6 -6l6 6l-6 6z`, fill: colour });
    case "cross":
      return svg("path", { d: `M${x - 4} ${y - 4}l8 8m0 -8l-8 8`, ...stroke });
    case "line":
      return svg("path", { d: `M${x - 9} ${y}h18`, ...stroke, "stroke-width": 3 });
    case "dashed":
      return svg("path", { d: `M${x - 9} ${y}h18`, ...stroke, "stroke-dasharray": "4 3" });
  }
}

/** @param {LegendEntry} entry @param {import("./theme.js").Theme} theme */
export function drawLegendEntry(entry, theme) {
  const picture = svg("svg", { "font-family": SANS, "font-size": SIZE, fill: theme.muted });
  let x = 0;
  /** @param {string} text @param {string} fill */
  function write(text, fill) {
    picture.append(svg("text", { x, y: MIDDLE + 4, fill }, text));
    x += textWidth(text, SIZE) + 10;
  }

  if ("swatch" in entry) {
    const half = entry.swatch === "line" || entry.swatch === "dashed" ? 9 : 7;
    picture.append(swatch(entry.swatch, entry.colour, half));
    x = 2 * half + 5;
  }
  write(entry.label, theme.ink);
  if ("ramp" in entry) {
    const band = RAMP_WIDTH / RAMP_BANDS;
    for (let at = 0; at < RAMP_BANDS; at++) {
      const fill = entry.ramp(at / (RAMP_BANDS - 1));
      picture.append(svg("rect", { x: x + at * band, y: 6, width: band + 0.5, height: 9, fill }));
    }
    const last = entry.ticks.length - 1;
    entry.ticks.forEach((tick, at) => {
      const anchor = at === 0 ? "start" : at === last ? "end" : "middle";
      const place = { x: x + (RAMP_WIDTH * at) / Math.max(last, 1), y: 27, "text-anchor": anchor };
      picture.append(svg("text", { ...place, "font-size": 10.5 }, tick));
    });
    x += RAMP_WIDTH + 10;
  } else if ("sized" in entry) {
    for (const { pixels, text } of entry.steps) {
      const width = entry.sized === "line" ? 18 : pixels;
      const mark = swatch(entry.sized, entry.colour ?? theme.faint, x + width / 2, pixels);
      if (entry.sized === "line") mark.setAttribute("stroke-width", String(pixels));
      picture.append(mark);
      x += width + 5;
      write(text, theme.muted);
    }
  }
  const width = Math.ceil(x);
  picture.setAttribute("width", String(width));
  picture.setAttribute("height", String(LEGEND_HEIGHT));
  return { picture, width };
}
