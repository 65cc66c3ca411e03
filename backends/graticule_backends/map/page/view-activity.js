// How busy each tile is, and where the heat gathers.

import { onChip } from "./atlas.js";
import {
  LEGIBLE,
  activityLegend,
  deadLegend,
  inkOn,
  letter,
  letterSize,
  namesOn,
  paintDead,
  paintLinks,
} from "./fabric.js";
import { percent, quantity } from "./format.js";
import { isothermsOf } from "./isotherms.js";
import { aggregationOf, at, binAt, entryOf, tileName, withoutRun } from "./run.js";
import { THEMES, heat } from "./theme.js";

const [SPAN, THERMAL] = ["activity.span", "activity.thermal"];
const SPANS = { whole: "whole run", sofar: "so far", now: "now" };
const LEVELS = [0.2, 0.4, 0.6, 0.8];
const ISOTHERM = { light: "#00a0c4", dark: "#5fe0f5" };

/** @param {Run} run @returns {import("./atlas.js").Sheet} */
export function activitySheet(run) {
  const { timeline } = run;
  const { tiles } = run.chip;
  const levels = timeline.most.heat > 0 ? LEVELS.map((share) => share * timeline.most.heat) : [];
  const isothermWidth = (/** @type {number} */ level) => 0.8 + 0.7 * level;
  const spanOf = (/** @type {State} */ { options }) => /** @type {keyof SPANS} */ (options[SPAN]);
  /** @type {{ bin: number, rings: ReturnType<typeof isothermsOf> } | undefined} */
  let isotherms;

  /** @param {number} tile @param {State} state */
  function shareOf(tile, state) {
    const bin = binAt(timeline, state.time);
    const span = spanOf(state);
    if (span === "now") return at(timeline.running, bin * tiles.count + tile) / 255;
    if (span === "whole" || bin === timeline.bins - 1) return at(tiles.runningShare, tile);
    let sum = 0;
    for (let each = 0; each <= bin; each++) sum += at(timeline.running, each * tiles.count + tile);
    return sum / 255 / (bin + 1);
  }

  return {
    controls: [
      { key: SPAN, label: "Activity", initial: "sofar", choices: Object.entries(SPANS) },
      { key: THERMAL, label: "Thermal overlay", initial: true },
    ],
    paint(pen, sight, state) {
      const theme = THEMES[state.theme];
      const side = sight.size * (sight.size < 8 ? 1 : 0.9);
      if (run.chip.hasOwnIslands) paintLinks(pen, run, sight, theme);
      const alive = sight.tiles.filter((tile) => !at(tiles.isDead, tile));
      for (const tile of alive) {
        const share = shareOf(tile, state);
        const about = () => `${tileName(run, tile)}: running ${percent(share)}`;
        const stroke = side > 12 && share < 0.1 ? theme.line : undefined;
        pen.box(sight.x(tile), sight.y(tile), side, side, Math.min(0.12 * side, 14), {
          fill: heat(share),
          stroke,
          about,
        });
      }
      if (state.options[THERMAL]) {
        const bin = binAt(timeline, state.time);
        if (isotherms?.bin !== bin) isotherms = { bin, rings: isothermsOf(run, bin, levels) };
        isotherms.rings.forEach((rings, level) => {
          const about = () => `heat of ${quantity(levels[level], "J", 3)} a tile`;
          pen.area(rings.map(sight.project), {
            stroke: ISOTHERM[state.theme],
            width: isothermWidth(level),
            about,
          });
        });
      }
      for (const tile of sight.size < LEGIBLE ? [] : alive) {
        const [name, share] = [namesOn(run, tile), shareOf(tile, state)];
        if (!name) continue;
        const [ink, line] = [inkOn(heat(share)), 0.62 * letterSize(sight)];
        letter(pen, sight, name, sight.x(tile), sight.y(tile) - line, ink, side - 2, heat(share));
        letter(
          pen,
          sight,
          percent(share),
          sight.x(tile),
          sight.y(tile) + line,
          ink,
          side,
          heat(share),
        );
      }
      paintDead(pen, run, sight, theme);
    },
    legend(_, state) {
      const steps = levels.map((joules, level) => ({
        pixels: isothermWidth(level),
        text: quantity(joules, "J", 2),
      }));
      /** @type {LegendEntry} */
      const thermal = {
        label: "Estimated heat on a tile",
        sized: "line",
        colour: ISOTHERM[state.theme],
        steps,
      };
      return [
        activityLegend(`Time running, ${SPANS[spanOf(state)]}`),
        ...(state.options[THERMAL] && steps.length ? [thermal] : []),
        ...deadLegend(run, THEMES[state.theme]),
      ];
    },
    notices: () => aggregationOf(run, "timeline"),
    method: [timeline.heatMethod],
    tip: (tile, state) => [
      `running ${percent(shareOf(tile, state))}, ${SPANS[spanOf(state)]}`,
      `heat ${quantity(at(timeline.heat, entryOf(run, tile, state.time)), "J", 3)}`,
    ],
  };
}

/** @type {View} */
export const activityView = {
  id: "activity",
  title: "Activity",
  caption: "Dark tiles are dormant. The contours show where heat has spread.",
  timed: true,
  missing: withoutRun,
  mount: onChip(activitySheet),
};
