// A tile from close by: its kernels' states, and on the GA144 its stacks and instructions.

import { present } from "./dom.js";
import { bytes, clamp, count, percent, quantity } from "./format.js";
import { stateOf } from "./kernel-state.js";
import { hexadecimal, machineAt } from "./machine.js";
import { fitted } from "./marks.js";
import {
  at,
  channelsInto,
  channelsOutOf,
  channelsThrough,
  entryOf,
  kernelsOn,
  tileName,
} from "./run.js";
import { THEMES, heat } from "./theme.js";

/** @import { Lettering, Pen } from "./pen.js" */
/** @import { Theme } from "./theme.js" */

/** The sides of a tile, in pixels, from which it is a card, and from which a card has everything. */
export const CARD = 150;
export const FULL_CARD = 380;
const MONO_WIDTH = 0.61; // in ems

/** Writes lines down a box, as far as they fit.
 * @param {Pen} pen @param {number} left @param {number} top @param {number} width @param {number} bottom @param {number} size
 */
function columnAt(pen, left, top, width, bottom, size) {
  const pitch = 1.45 * size;
  let y = top + pitch / 2;
  return {
    pitch,
    top: () => y - pitch / 2,
    linesLeft: () => Math.floor((bottom - y) / pitch + 0.5),
    skip: (/** @type {number} */ lines) => (y += lines * pitch),
    /** @param {string} text @param {string} fill @param {Partial<Lettering>} more */
    write(text, fill, more = {}) {
      const room = Math.floor(width / (MONO_WIDTH * size));
      const cut = !more.isMono
        ? fitted(text, width, size)
        : text.length > room
          ? `${text.slice(0, room - 1)}…`
          : text;
      if (y + pitch / 2 <= bottom) pen.text(cut, left, y, { fill, size, align: "start", ...more });
      y += pitch;
    },
  };
}

/**
 * @param {Pen} pen @param {Machine} machine @param {number} time @param {Theme} theme
 * @param {{ left: number, top: number, width: number, bottom: number, size: number }} box
 */
function paintMachine(pen, machine, time, theme, { left, top, width, bottom, size }) {
  const now = machineAt(machine, time);
  const mono = { isMono: true };
  const stackWidth = 8.6 * MONO_WIDTH * size;
  const head = columnAt(pen, left, top, width, bottom, size);
  if (now) head.write(now.registers, theme.ink, mono);
  else head.write(`No state was recorded after ${quantity(machine.until, "s")}`, theme.muted);
  head.skip(0.4);

  const codeWidth = width - 2 * stackWidth - size;
  const code = columnAt(pen, left, head.top(), codeWidth, bottom, size);
  code.write(`Instructions, ${count(machine.listing.length, "word")}`, theme.muted);
  const shown = Math.max(code.linesLeft(), 0);
  const first = clamp(
    (now?.line ?? 0) - (shown >> 1),
    0,
    Math.max(0, machine.listing.length - shown),
  );
  machine.listing.slice(first, first + shown).forEach(({ label, text }, row) => {
    const isCurrent = first + row === now?.line;
    if (isCurrent)
      pen.box(left + codeWidth / 2, code.top() + code.pitch / 2, codeWidth + 8, code.pitch, 3, {
        fill: theme.accent,
      });
    const line = `${hexadecimal(first + row, 2)} ${label && `${label}: `}${text}`;
    code.write(line, isCurrent ? theme.surface : theme.ink, mono);
  });

  /** @type {[string, string[], string[]][]} */
  const stacks = now
    ? [
        ["Data", now.data, ["T", "S"]],
        ["Return", now.returns, ["R"]],
      ]
    : [];
  stacks.forEach(([heading, cells, names], place) => {
    const stack = columnAt(
      pen,
      left + codeWidth + 1.4 * size + place * stackWidth,
      head.top(),
      stackWidth,
      bottom,
      size,
    );
    stack.write(heading, theme.muted);
    cells.forEach((cell, depth) =>
      stack.write(
        `${names[depth] ?? depth + 1} ${cell}`,
        names[depth] ? theme.ink : theme.muted,
        mono,
      ),
    );
  });
}

/** The tile's activity over the whole run, with the present marked.
 * @param {Pen} pen @param {Run} run @param {number} tile @param {State} state @param {number} left @param {number} y @param {number} width
 */
function paintHistory(pen, { timeline, chip }, tile, state, left, y, width) {
  const colourOf = (/** @type {number} */ bin) =>
    heat(at(timeline.running, bin * chip.tiles.count + tile) / 255);
  const binWidth = width / timeline.bins;
  for (let from = 0, to = 1; from < timeline.bins; to++) {
    if (to < timeline.bins && colourOf(to) === colourOf(from)) continue;
    pen.box(left + (binWidth * (from + to)) / 2, y, binWidth * (to - from) + 0.5, 8, 0, {
      fill: colourOf(from),
    });
    from = to;
  }
  const x = left + (width * state.time) / (timeline.seconds || 1);
  pen.line([x, y - 7, x, y + 7], { stroke: THEMES[state.theme].accent, width: 2 });
}

/** @param {Pen} pen @param {Run} run @param {import("./sight.js").Sight} sight @param {State} state @param {number} tile */
export function paintCard(pen, run, sight, state, tile) {
  const theme = THEMES[state.theme];
  const [x, y, side] = [sight.x(tile), sight.y(tile), 0.9 * sight.size];
  const isFull = sight.size >= FULL_CARD;
  const size = isFull ? clamp(side / 38, 10, 17) : clamp(side / 16, 10.5, 13);
  const [left, width, bottom] = [x - side / 2 + size, side - 2 * size, y + side / 2 - 0.8 * size];
  const kernels = kernelsOn(run)(tile);
  const fill = kernels.length ? theme.page : theme.surface;
  pen.box(x, y, side, side, 12, { fill, stroke: kernels.length ? theme.faint : theme.line });

  const lines = columnAt(pen, left, y - side / 2 + 0.7 * size, width, bottom, size);
  const channelNames = (/** @type {number[]} */ indices) =>
    indices.map((index) => present(run.channels[index]).name).join(", ");
  const power = quantity(at(run.timeline.power, entryOf(run, tile, state.time)), "W", 3);
  lines.write(`${tileName(run, tile)} · ${power}`, theme.muted);
  if (!kernels.length) {
    const passing = channelNames(channelsThrough(run)(tile));
    lines.write(passing ? `passes on ${passing}` : "empty", theme.muted);
    return;
  }
  paintHistory(pen, run, tile, state, left, lines.top() + 9, width);
  lines.skip(20 / lines.pitch);

  for (const index of kernels) {
    const { name, kernel, runningShare, energyJoules, memoryBytes } = present(run.kernels[index]);
    const { isRunning, text } = stateOf(run, index, state.time);
    const machine = run.machines?.[index];
    lines.write(name, theme.ink, { isBold: true, size: 1.15 * size });
    lines.write(text, isRunning ? theme.accent : theme.ink);
    if (machine && isFull) {
      lines.skip(0.4);
      paintMachine(pen, machine, state.time, theme, {
        left,
        top: lines.top(),
        width,
        bottom,
        size,
      });
      return;
    }
    if (kernels.length > 1 && !isFull) continue;
    lines.write(`running ${percent(runningShare)} · ${quantity(energyJoules, "J")}`, theme.muted);
    lines.write(kernel + (memoryBytes === null ? "" : ` · ${bytes(memoryBytes)}`), theme.muted);
    const [reads, writes] = [
      channelNames(channelsInto(run)(index)),
      channelNames(channelsOutOf(run)(index)),
    ];
    if (reads) lines.write(`reads ${reads}`, theme.muted);
    if (writes) lines.write(`writes ${writes}`, theme.muted);
    lines.skip(0.5);
  }
}
