// The terrain's heights: each tile's power, spread smoothly over a lattice that covers the chip.

import { at, perRun } from "./run.js";
import { groundOf } from "./sight.js";
import { heat } from "./theme.js";

const MOST_SAMPLES = 112; // along a side
const MOST_A_PITCH = 8;

export const LINK_COLOUR = "#5d5288";
export const TILE_COLOUR = "#b8bcc8";

/** Short of black at its foot, which a dark page would hide. @param {number} share */
export function tint(share) {
  return heat(0.09 + 0.91 * share);
}

/** Raised cosines one pitch apart add up to one, so on a grid a tile's height is its own power. */
export const latticeOf = perRun((run) => {
  const { tiles } = run.chip;
  const { left, right, bottom, top } = groundOf(run);
  /** @type {[number, number][]} */
  const ranges = [
    [left, right],
    [bottom, top],
  ];
  const extent = Math.max(...ranges.map(([low, high]) => high - low)) + 2;
  const isSmoothed = extent > MOST_SAMPLES;
  const step = isSmoothed
    ? extent / MOST_SAMPLES
    : 1 / Math.min(MOST_A_PITCH, Math.floor(MOST_SAMPLES / extent));
  const reach = Math.max(1, step);
  const [xs = [], ys = []] = ranges.map(([low, high]) => {
    const length = Math.ceil((high - low + 2 * reach) / step - 1e-6) + 1;
    return Array.from({ length }, (_, index) => low - reach + index * step);
  });

  /** @param {number[]} samples @param {number} position @returns {[number, number][]} */
  function weights(samples, position) {
    const first = Math.max(0, Math.ceil((position - reach - at(samples, 0)) / step));
    const last = Math.floor((position + reach - at(samples, 0)) / step);
    return samples
      .slice(first, last + 1)
      .map((sample, n) => [
        first + n,
        Math.cos((Math.PI * (sample - position)) / (2 * reach)) ** 2,
      ]);
  }
  const totals = new Float32Array(xs.length * ys.length);
  const footprints = Array.from(tiles.x, (x, tile) => {
    const columns = weights(xs, x);
    return weights(ys, at(tiles.y, tile)).flatMap(([row, down]) =>
      columns.map(([column, across]) => ({
        cell: row * xs.length + column,
        weight: down * across,
      })),
    );
  });
  for (const { cell, weight } of footprints.flat()) totals[cell] = at(totals, cell) + weight;
  return { xs, ys, footprints, totals, isSmoothed };
});

/**
 * As shares of the most that any tile draws in any bin.
 * @param {Run} run
 * @param {number} bin
 */
export function terrainAt(run, bin) {
  const { xs, ys, footprints, totals } = latticeOf(run);
  const { power, most } = run.timeline;
  const count = footprints.length;
  const peaks = power
    .subarray(bin * count, (bin + 1) * count)
    .map((watts) => watts / (most.power || 1));
  const heights = new Float32Array(totals.length);
  footprints.forEach((footprint, tile) => {
    for (const { cell, weight } of footprint) {
      heights[cell] =
        at(heights, cell) + (at(peaks, tile) * weight) / Math.max(1, at(totals, cell));
    }
  });
  const [width, depth] = [xs, ys].map(
    (samples) => at(samples, samples.length - 1) - at(samples, 0),
  );
  const side = Math.max(width ?? 1, depth ?? 1);
  const size = {
    x: (width ?? 1) / side,
    y: (depth ?? 1) / side,
    z: Math.min(0.3, 0.12 + 1.2 / side),
  };
  return { xs, ys, heights, peaks, side, size, mostWatts: most.power };
}

/** @typedef {ReturnType<typeof terrainAt>} Terrain */
/**
 * Angles are in radians, the azimuth from the chip's lower edge. `x` and `y` shift it by pixels.
 * @typedef {{ azimuth: number, elevation: number, zoom: number, x: number, y: number }} Eye
 */
/** @typedef {{ x: number, y: number, z: number, text: string }} Flag */
