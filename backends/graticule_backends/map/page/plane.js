// Plane geometry.

import { clamp } from "./format.js";

/** @typedef {[x: number, y: number]} Point */

/** By Andrew's monotone chain. @param {Point[]} points */
function convexHull(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  return sorted.length < 3 ? sorted : [...chain(sorted), ...chain(sorted.toReversed())];
}

/** @param {Point[]} sorted */
function chain(sorted) {
  /** @type {Point[]} */
  const kept = [];
  for (const [x, y] of sorted) {
    for (let [a, b] = kept.slice(-2); a && b; [a, b] = kept.slice(-2)) {
      if ((b[0] - a[0]) * (y - a[1]) > (b[1] - a[1]) * (x - a[0])) break;
      kept.pop();
    }
    kept.push([x, y]);
  }
  return kept.slice(0, -1);
}

/** The outline of rounded squares at these points, each reaching `half` from its centre.
 * @param {Point[]} points
 * @param {number} half
 */
export function outlineOf(points, half) {
  const radius = 0.4 * half;
  const square = Array.from({ length: 20 }, (_, step) => {
    const corner = Math.floor(step / 5);
    const angle = ((corner + (step % 5) / 4) * Math.PI) / 2;
    const [right, up] = [corner === 0 || corner === 3 ? 1 : -1, corner < 2 ? 1 : -1];
    return /** @type {Point} */ ([
      right * (half - radius) + radius * Math.cos(angle),
      up * (half - radius) + radius * Math.sin(angle),
    ]);
  });
  return convexHull(
    convexHull(points).flatMap(([x, y]) =>
      square.map(([dx, dy]) => /** @type {Point} */ ([x + dx, y + dy])),
    ),
  );
}

/** @param {number} x @param {number} y @param {number[]} points Flat. */
export function distanceToLine(x, y, points) {
  let least = Infinity;
  for (let at = 0; at + 3 < points.length; at += 2) {
    const [ax = 0, ay = 0, bx = 0, by = 0] = points.slice(at, at + 4);
    const [dx, dy] = [bx - ax, by - ay];
    const along = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0, 1);
    least = Math.min(least, Math.hypot(x - ax - along * dx, y - ay - along * dy));
  }
  return least;
}

/** The point at a share of the way along a line of equal pieces, and its heading there.
 * @param {number[]} points Flat.
 * @param {number} share
 */
export function alongLine(points, share) {
  const pieces = points.length / 2 - 1;
  const piece = Math.min(Math.floor(share * pieces), pieces - 1);
  const [ax = 0, ay = 0, bx = 0, by = 0] = points.slice(2 * piece, 2 * piece + 4);
  const rest = share * pieces - piece;
  return {
    x: ax + rest * (bx - ax),
    y: ay + rest * (by - ay),
    angle: Math.atan2(by - ay, bx - ax),
  };
}

/** @param {import("./pen.js").Pen} pen @param {number[]} points @param {number} size @param {string} fill */
export function drawArrowhead(pen, points, size, fill, share = 0.5) {
  const { x, y, angle } = alongLine(points, share);
  const corners = [0, 2.4, -2.4].flatMap((turn) => [
    x + size * Math.cos(angle + turn),
    y + size * Math.sin(angle + turn),
  ]);
  pen.area([corners], { fill });
}
