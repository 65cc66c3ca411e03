// What a kernel is doing at a moment.

import { present } from "./dom.js";
import { percent } from "./format.js";
import { at, entryOf, perRun } from "./run.js";

/** How many of the first `length` positions pass `isBefore`, where those that do come first.
 * @param {number} length
 * @param {(position: number) => boolean} isBefore
 */
export function countBefore(length, isBefore) {
  let [low, high] = [0, length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (isBefore(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** @param {Run} run @param {Int32Array} owners */
function byKernel(run, owners) {
  const lists = run.kernels.map(() => /** @type {number[]} */ ([]));
  owners.forEach((kernel, index) => lists[kernel]?.push(index));
  return lists;
}

const historyOf = perRun((run) => ({
  stretches: byKernel(run, run.braid.stretches.kernel),
  events: byKernel(run, run.braid.events.kernel),
}));

/**
 * @param {Run} run
 * @param {number} kernel
 * @param {number} time
 * @returns {{ isRunning: boolean, text: string }}
 */
export function stateOf(run, kernel, time) {
  const { braid, timeline } = run;
  const { tile, finalState } = present(run.kernels[kernel]);
  if (time >= timeline.seconds) return { isRunning: false, text: finalState };
  const field = entryOf(run, tile, time);
  if (time < braid.from || time > braid.to) {
    const share = at(timeline.running, field) / 255;
    return { isRunning: share > 0.5, text: `its tile runs ${percent(share)} of this bin` };
  }

  const stretches = present(historyOf(run).stretches[kernel]);
  const begun = countBefore(
    stretches.length,
    (n) => at(braid.stretches.start, at(stretches, n)) <= time,
  );
  if (begun && time < at(braid.stretches.end, at(stretches, begun - 1))) {
    return { isRunning: true, text: "running" };
  }

  const events = present(historyOf(run).events[kernel]);
  const next =
    events[countBefore(events.length, (n) => at(braid.events.time, at(events, n)) <= time)];
  let text = braid.to < timeline.seconds || begun < stretches.length ? "waits" : finalState;
  if (next !== undefined && at(braid.events.issued, next) > time) text = "ready to run";
  else if (next !== undefined) {
    const { name } = present(run.channels[at(braid.events.channel, next)]);
    text = `waits to ${at(braid.events.isSend, next) ? "send" : "receive"} on ${name}`;
  }
  return { isRunning: false, text: at(timeline.asleep, field) === 255 ? `asleep; ${text}` : text };
}
