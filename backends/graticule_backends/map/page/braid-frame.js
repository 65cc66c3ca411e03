// Where a time and a strand are on the braid's picture, and which events are in sight.

import { clamp } from "./format.js";
import { countBefore } from "./kernel-state.js";
import { at, perRun } from "./run.js";

export const AXIS_WIDTH = 74;
const NARROWEST = 18;
const WIDEST = 190;
const RIGHT = 30;
const MOST_EVENTS = 4000;
/** The room beside a strand below which names are slanted, and then left out. */
export const UPRIGHT = 64;
export const SLANTED = 13;

/** @typedef {{ from: number, to: number, firstStrand: number, isSqueezed: boolean }} Sight */

/** Each kernel's position among the strands. */
export const strandsOf = perRun(({ braid: { order } }) => {
  const strands = new Int32Array(order.length);
  order.forEach((kernel, strand) => (strands[kernel] = strand));
  return strands;
});

/** @param {Run} run @param {Sight} sight @param {number} width @param {number} height */
export function frameOf(run, sight, width, height) {
  const { order, deadlock } = run.braid;
  const { from, to } = sight;
  const room = Math.max(width - AXIS_WIDTH - RIGHT, NARROWEST);
  const pitch = Math.min(WIDEST, Math.max(room / order.length, sight.isSqueezed ? 0 : NARROWEST));
  const shown = Math.min(order.length, Math.floor(room / pitch + 1e-6));
  const first = clamp(Math.round(sight.firstStrand), 0, order.length - shown);
  const left = AXIS_WIDTH + (room - shown * pitch) / 2;
  const top = pitch >= UPRIGHT ? 48 : pitch >= SLANTED ? 72 : 16;
  const bottom = Math.max(top + 20, height - (deadlock.length ? 132 : 14));
  const strands = strandsOf(run);
  return {
    ...{ width, height, from, to, pitch, first, shown, left, top, bottom },
    right: left + shown * pitch,
    kernels: order.subarray(first, first + shown),
    x: (/** @type {number} */ kernel) => left + (at(strands, kernel) - first + 0.5) * pitch,
    y: (/** @type {number} */ time) => top + ((time - from) / (to - from)) * (bottom - top),
    time: (/** @type {number} */ y) => from + ((y - top) / (bottom - top)) * (to - from),
    shows: (/** @type {number} */ kernel) =>
      at(strands, kernel) >= first && at(strands, kernel) < first + shown,
  };
}

/** @typedef {ReturnType<typeof frameOf>} Frame */

/**
 * The events in sight, and the receives whose values cross it. Null if they are too many to draw.
 * @param {Run} run
 * @param {Frame} frame
 */
export function eventsIn({ braid: { events } }, frame) {
  const { time, kernel, sentBy } = events;
  /** @type {number[]} */
  const found = [];
  const start = countBefore(events.count, (event) => at(time, event) < frame.from);
  for (let event = start; event < events.count; event++) {
    const sender = at(sentBy, event);
    const begun = sender < 0 ? at(time, event) : at(time, sender);
    if (begun > frame.to) continue;
    if (frame.shows(at(kernel, event)) || (sender >= 0 && frame.shows(at(kernel, sender)))) {
      if (found.push(event) > MOST_EVENTS) return null;
    }
  }
  return found;
}
