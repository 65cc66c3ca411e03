// Questions that several views ask of a run.

import { present } from "./dom.js";
import { clamp } from "./format.js";

/** The `missing` of a view that needs a run. @param {Scene} scene */
export function withoutRun(scene) {
  return scene.whyNoRun ?? undefined;
}

/** An entry of a typed column. @param {ArrayLike<number>} column @param {number} index */
export function at(column, index) {
  return column[index] ?? 0;
}

/** The bin that ends at or after `time`. @param {Timeline} timeline @param {number} time */
export function binAt({ seconds, bins }, time) {
  return seconds ? clamp(Math.ceil((time / seconds) * bins - 1e-6) - 1, 0, bins - 1) : 0;
}

/** Where the timeline's columns have a tile at a time. @param {Run} run @param {number} tile @param {number} time */
export function entryOf({ timeline, chip }, tile, time) {
  return binAt(timeline, time) * chip.tiles.count + tile;
}

/** @param {Run} run @param {Run["aggregated"][number]["part"][]} parts */
export function aggregationOf(run, ...parts) {
  return run.aggregated.filter(({ part }) => parts.includes(part)).map(({ text }) => text);
}

/** As reports name it. @param {Run} run @param {number} tile */
export function tileName({ chip, machines }, tile) {
  const [column, row] = [at(chip.tiles.column, tile), at(chip.tiles.row, tile)];
  return machines ? String(100 * row + column).padStart(3, "0") : `(${column}, ${row})`;
}

/**
 * `derive`, remembered for each run.
 * @template T
 * @param {(run: Run) => T} derive
 * @returns {(run: Run) => T}
 */
export function perRun(derive) {
  /** @type {Map<Run, T>} */
  const known = new Map();
  return (run) => {
    if (!known.has(run)) known.set(run, derive(run));
    return present(known.get(run));
  };
}

/**
 * For each of `size` keys, the positions of the items that have it.
 * @template T
 * @param {number} size
 * @param {T[]} items
 * @param {(item: T) => number[]} keysOf
 */
export function indexBy(size, items, keysOf) {
  const lists = Array.from({ length: size }, () => /** @type {number[]} */ ([]));
  items.forEach((item, index) => {
    for (const key of new Set(keysOf(item))) lists[key]?.push(index);
  });
  return (/** @type {number} */ key) => lists[key] ?? [];
}

export const kernelsOn = perRun((run) =>
  indexBy(run.chip.tiles.count, run.kernels, (kernel) => [kernel.tile]),
);

export const channelsThrough = perRun((run) =>
  indexBy(run.chip.tiles.count, run.channels, (channel) => channel.route.flat()),
);

export const channelsInto = perRun((run) =>
  indexBy(run.kernels.length, run.channels, (channel) => channel.readers),
);

export const channelsOutOf = perRun((run) =>
  indexBy(run.kernels.length, run.channels, (channel) => [channel.writer]),
);

/** The kernel declarations, each with its place in the theme's `series`. */
export const declarationsOf = perRun((run) => {
  const names = run.kernels.filter(({ role }) => role === "kernel").map(({ kernel }) => kernel);
  return new Map([...new Set(names)].map((name, index) => [name, index]));
});

/** The tiles that a selection lies on. @param {Run} run @param {Selected | null} selection */
export function tilesOf(run, selection) {
  if (selection?.kind === "tile") return [selection.index];
  if (selection?.kind === "kernel") return [present(run.kernels[selection.index]).tile];
  if (selection?.kind !== "channel") return [];
  const { writer, readers } = present(run.channels[selection.index]);
  return [writer, ...readers].flatMap((kernel) => run.kernels[kernel]?.tile ?? []);
}

/** What a click on a tile selects: its kernel, if it has just one. @param {Run} run @param {number} tile
 * @returns {Selected}
 */
export function occupantOf(run, tile) {
  const [index, other] = kernelsOn(run)(tile);
  return index !== undefined && other === undefined
    ? { kind: "kernel", index }
    : { kind: "tile", index: tile };
}
