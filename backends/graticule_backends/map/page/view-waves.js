// Events as pulses that fade, over the highways that their traffic wears in.

import { onChip } from "./atlas.js";
import {
  LEGIBLE,
  deadLegend,
  letter,
  letterSize,
  namesOn,
  paintDead,
  paintLinks,
} from "./fabric.js";
import { clamp, count, quantity } from "./format.js";
import { countBefore } from "./kernel-state.js";
import { wantedEntries } from "./legend.js";
import { alongLine } from "./plane.js";
import { channelAt, isChosen, legsOf } from "./routes.js";
import { aggregationOf, at, binAt, entryOf, kernelsOn, tileName, withoutRun } from "./run.js";
import { THEMES, flow } from "./theme.js";

/** @import { Pen } from "./pen.js" */
/** @import { Sight } from "./sight.js" */

const HIGHWAYS = "waves.highways";
const PULSE = { light: "#e07b00", dark: "#ffc65c" };
const LONGEST_PULSE = 1 / 40; // of the run
const PULSES_A_KERNEL = 0.8; // alive at once, on average
const MOST_RINGS = 1500;

/** @param {Run} run @returns {import("./atlas.js").Sheet} */
export function wavesSheet(run) {
  const { timeline, traffic, braid, summary } = run;
  const { tiles } = run.chip;
  const { events, hops } = braid;
  const busiest = traffic.values.reduce((most, values) => Math.max(most, values), 1);
  const gap = (timeline.seconds * run.kernels.length) / Math.max(summary.events, 1);
  const lifetime = clamp(
    PULSES_A_KERNEL * gap,
    timeline.seconds / 400,
    LONGEST_PULSE * timeline.seconds,
  );
  const isExact = (/** @type {number} */ time) => time >= braid.from && time <= braid.to;
  const ways = Array.from(traffic.values.keys()).sort(
    (a, b) => at(traffic.values, a) - at(traffic.values, b),
  );
  const directed = new Set(
    ways.map((way) => at(traffic.start, way) * tiles.count + at(traffic.end, way)),
  );
  const carried = new Uint32Array(traffic.count);
  let binsCarried = 0;

  /** Moves the running totals to this time. @param {number} time */
  function carryUntil(time) {
    const bins = time > 0 ? binAt(timeline, time) + 1 : 0;
    while (binsCarried !== bins) {
      const [sign, bin] = binsCarried < bins ? [1, binsCarried++] : [-1, --binsCarried];
      for (const way of ways)
        carried[way] = at(carried, way) + sign * at(traffic.byBin, bin * traffic.count + way);
    }
  }

  const widest = (/** @type {Sight} */ { size }) => clamp(0.16 * size, 2.5, 16);

  /** Opposite ways lie side by side. @param {Sight} sight @param {number} way */
  function lineOf(sight, way) {
    const [start, end] = [at(traffic.start, way), at(traffic.end, way)];
    const aside = directed.has(end * tiles.count + start)
      ? Math.sign(end - start) * 0.55 * widest(sight)
      : 0;
    return sight.link(start, end, aside);
  }

  /** @param {Pen} pen @param {Sight} sight @param {State} state */
  function paintHighways(pen, sight, { time, theme }) {
    carryUntil(time);
    for (const way of ways) {
      const [start, end, values] = [at(traffic.start, way), at(traffic.end, way), at(carried, way)];
      if (!values || !sight.shows(start, end)) continue;
      pen.line(lineOf(sight, way), {
        stroke: flow[theme](values / busiest),
        width: Math.max(1, (widest(sight) * values) / busiest),
        about: () =>
          `${tileName(run, start)} to ${tileName(run, end)}: ${count(values)} ${traffic.unit}`,
      });
    }
  }

  /** @param {Pen} pen @param {Sight} sight @param {number} time @param {string} fill */
  function paintEvents(pen, sight, time, fill) {
    const since = time - lifetime;
    /** For each tile, how much of its latest pulse has passed. @type {Map<number, number>} */
    const ages = new Map();
    const last = countBefore(events.count, (event) => at(events.time, event) <= time);
    for (
      let event = countBefore(last, (each) => at(events.time, each) <= since);
      event < last;
      event++
    ) {
      ages.set(
        run.kernels[at(events.kernel, event)]?.tile ?? 0,
        (time - at(events.time, event)) / lifetime,
      );
    }
    for (const [tile, age] of ages) {
      if (!sight.shows(tile)) continue;
      const [x, y, radius] = [sight.x(tile), sight.y(tile), sight.size * (0.2 + 0.4 * age)];
      if (ages.size < MOST_RINGS) {
        pen.dot(x, y, radius, { fill, alpha: 0.3 * (1 - age) });
        pen.dot(x, y, radius, { stroke: fill, width: 1.5, alpha: 1 - age });
      }
      pen.dot(x, y, Math.max(0.14 * sight.size, 2.5), {
        fill,
        alpha: 1 - age ** 2,
        about: () => `event at ${tileName(run, tile)}`,
      });
    }
  }

  /** A crossing too quick to see is drawn out. @param {Pen} pen @param {Sight} sight @param {number} time @param {import("./pen.js").Style} style */
  function paintCrossings(pen, sight, time, style) {
    /** @type {Map<number, number>} */
    const progress = new Map();
    for (let hop = 0; hop < hops.count && at(hops.start, hop) <= time; hop++) {
      const share =
        (time - at(hops.start, hop)) /
        Math.max(at(hops.end, hop) - at(hops.start, hop), lifetime / 2);
      if (share < 1) progress.set(at(hops.way, hop), share);
    }
    for (const [way, share] of progress) {
      const { x, y } = alongLine(lineOf(sight, way), share);
      pen.dot(x, y, clamp(0.06 * sight.size, 1.5, 6), style);
    }
  }

  /** @param {number} tile @param {number} time */
  const eventsInBin = (tile, time) => at(timeline.events, entryOf(run, tile, time));

  return {
    controls: [{ key: HIGHWAYS, label: "Highways", initial: true }],
    paint(pen, sight, state) {
      const [theme, fill] = [THEMES[state.theme], PULSE[state.theme]];
      const isCrowded = sight.size < 14;
      paintLinks(pen, run, sight, theme);
      for (const { channel, start, end } of legsOf(run)) {
        if (isChosen(run, channel, state.selection))
          pen.line(sight.link(start, end), { stroke: theme.faint, width: widest(sight) + 8 });
      }
      if (state.options[HIGHWAYS]) paintHighways(pen, sight, state);
      for (const tile of sight.tiles) {
        const [x, y, isUsed] = [sight.x(tile), sight.y(tile), kernelsOn(run)(tile).length > 0];
        if (isUsed && !isCrowded)
          pen.dot(x, y, 0.14 * sight.size, {
            fill: theme.surface,
            stroke: theme.muted,
            width: 1.5,
          });
        else pen.box(x, y, 2, 2, 0, { fill: isUsed ? theme.muted : theme.faint });
      }
      if (isExact(state.time)) {
        paintEvents(pen, sight, state.time, fill);
        if (!isCrowded)
          paintCrossings(pen, sight, state.time, { fill: theme.ink, stroke: theme.surface });
      } else {
        for (const tile of sight.tiles) {
          const side =
            0.62 *
            sight.size *
            Math.sqrt(eventsInBin(tile, state.time) / (timeline.most.events || 1));
          if (side) pen.box(sight.x(tile), sight.y(tile), side, side, side / 4, { fill });
        }
      }
      for (const tile of sight.size < LEGIBLE ? [] : sight.tiles) {
        letter(
          pen,
          sight,
          namesOn(run, tile),
          sight.x(tile),
          sight.y(tile) + 0.16 * sight.size + letterSize(sight),
          theme.ink,
          sight.size,
          theme.surface,
        );
      }
      paintDead(pen, run, sight, theme);
    },
    legend(_, { theme, time, options }) {
      const unit = traffic.unit === "words" ? "word" : "value";
      /** @type {[unknown, LegendEntry][]} */
      const entries = [
        [
          options[HIGHWAYS] && traffic.count,
          { label: "Carried so far", ramp: flow[theme], ticks: ["0", count(busiest, unit)] },
        ],
        [
          isExact(time),
          {
            label: `Send or receive, fading over ${quantity(lifetime, "s", 2)}`,
            swatch: "dot",
            colour: PULSE[theme],
          },
        ],
        [
          isExact(time) && traffic.count,
          { label: `A ${unit} on its way`, swatch: "dot", colour: THEMES[theme].ink },
        ],
        [
          !isExact(time),
          {
            label: `Area: up to ${count(timeline.most.events, "event")} a bin`,
            swatch: "box",
            colour: PULSE[theme],
          },
        ],
      ];
      return [...wantedEntries(entries), ...deadLegend(run, THEMES[theme])];
    },
    notices() {
      const isWhole = isExact(0) && isExact(timeline.seconds);
      const exact = `Events are shown one by one from ${quantity(braid.from, "s")} to ${quantity(braid.to, "s")}, and otherwise aggregated by bin.`;
      return [...aggregationOf(run, "timeline"), ...(isWhole ? [] : [exact])];
    },
    thingAt(x, y, sight) {
      const tile = sight.tileAt(x, y);
      const isOnNode =
        tile !== undefined &&
        kernelsOn(run)(tile).length &&
        Math.hypot(x - sight.x(tile), y - sight.y(tile)) < 0.25 * sight.size;
      return isOnNode ? undefined : channelAt(run, sight, x, y);
    },
    tip: (tile, { time }) => [`${count(eventsInBin(tile, time), "event")} in this bin`],
  };
}

/** @type {View} */
export const wavesView = {
  id: "waves",
  title: "Waves",
  caption: "Each event is a pulse. Busy routes widen into highways as time passes.",
  timed: true,
  missing: withoutRun,
  mount: onChip(wavesSheet, "program"),
};
