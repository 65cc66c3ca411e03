// Small pieces of SVG that the diagrams share.

import { SANS, svg, textWidth } from "./dom.js";

export const HEADING = { "font-size": 13, "font-weight": 650 };
export const INSET = 14; // of figures and tables, from the picture's edge
/** The least width with room for two of them side by side. */
export const WIDE = 680;

/** @param {number} width @param {number} height @param {Node[]} children */
export function picture(width, height, ...children) {
  const attributes = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": SANS };
  return svg("svg", { ...attributes, style: "display:block" }, ...children);
}

/**
 * @param {string} content
 * @param {number} x
 * @param {number} y
 * @param {string} fill
 * @param {Record<string, string | number>} more
 */
export function label(content, x, y, fill, more = {}) {
  return svg("text", { x: short(x), y: short(y), fill, "font-size": 12, ...more }, content);
}

/** @param {string} d @param {string} colour @param {number} width @param {Record<string, string | number>} more */
export function stroke(d, colour, width, more = {}) {
  return svg("path", { d, fill: "none", stroke: colour, "stroke-width": width, ...more });
}

/** A coordinate, without the digits that no screen shows. @param {number} value */
export function short(value) {
  return Math.round(value * 10) / 10;
}

/** Path data, with its numbers shortened. @param {TemplateStringsArray} text @param {number[]} values */
export function path(text, ...values) {
  return String.raw(text, ...values.map(short));
}

/** @param {string} text @param {number} width @param {number} size */
export function fitted(text, width, size) {
  const whole = textWidth(text, size);
  if (whole <= width) return text;
  const characters = Array.from(text);
  const kept = Math.max(1, Math.floor((characters.length * width) / whole) - 2);
  return `${characters.slice(0, kept).join("")}…`;
}

/** Round values from `from` to `to`, about `wanted` of them. @param {number} from @param {number} to @param {number} wanted */
export function ticks(from, to, wanted) {
  if (!(to > from)) return [from];
  const rough = (to - from) / Math.max(wanted, 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * ([1, 2, 5].find((factor) => factor * power >= rough) ?? 10);
  const first = Math.ceil(from / step - 1e-9);
  const length = Math.floor(to / step + 1e-9) - first + 1;
  return Array.from({ length }, (_, index) => (first + index) * step);
}
