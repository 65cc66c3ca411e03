// The terrain as plotly.js draws it, with the same projection as the vector one.

import { html } from "./dom.js";
import { clamp } from "./format.js";
import { loadPlotly } from "./plotly.js";
import { at } from "./run.js";
import { LINK_COLOUR, TILE_COLOUR, tint } from "./terrain-field.js";

const STOPS = 16;
const COLOURS = Array.from({ length: STOPS + 1 }, (_, stop) => [stop / STOPS, tint(stop / STOPS)]);

/** @param {import("./terrain-field.js").Eye} eye @param {number} pixel In units of the scene. @param {number} distance */
function cameraOf({ azimuth, elevation, x, y }, pixel, distance) {
  const [sin, cos] = [Math.sin(azimuth), Math.cos(azimuth)];
  /** @param {number} toward */
  function point(toward) {
    const away = y * pixel * Math.sin(elevation) - toward * Math.cos(elevation);
    const z = y * pixel * Math.cos(elevation) + toward * Math.sin(elevation);
    return { x: -x * pixel * cos - away * sin, y: -x * pixel * sin + away * cos, z };
  }
  return { projection: { type: "orthographic" }, center: point(0), eye: point(distance) };
}

/** Without a graphics card, WebGL is slower than the vector picture. */
export function webGlSupport() {
  const context = html("canvas").getContext("webgl");
  if (!context) return "none";
  const name = context.getExtension("WEBGL_debug_renderer_info")?.UNMASKED_RENDERER_WEBGL;
  const renderer = String(context.getParameter(name ?? context.RENDERER));
  context.getExtension("WEBGL_lose_context")?.loseContext();
  return /swiftshader|llvmpipe|software|basic render/i.test(renderer) ? "slow" : "fast";
}

/**
 * @param {HTMLElement} host
 * @param {import("./terrain-field.js").Terrain} terrain
 * @param {import("./terrain-field.js").Eye} eye
 * @param {number} scale The pixels in the longer side of the ground.
 * @param {Run["chip"]} chip
 */
export async function drawSurface(host, terrain, eye, scale, { tiles, links }) {
  const { xs, ys, heights, peaks, side, size } = terrain;
  const surface = {
    type: "surface",
    x: xs,
    y: ys,
    z: ys.map((_, row) => heights.subarray(row * xs.length, (row + 1) * xs.length)),
    cmin: 0,
    cmax: 1,
    colorscale: COLOURS,
    showscale: false,
    hoverinfo: "skip",
    lighting: { ambient: 0.88, diffuse: 0.35, specular: 0.08, roughness: 0.7, fresnel: 0.1 },
    lightposition: { x: -40000, y: 60000, z: 30000 },
  };
  const dots = {
    type: "scatter3d",
    mode: "markers",
    x: tiles.x,
    y: tiles.y,
    z: peaks.map((peak) => peak + 0.01),
    marker: { size: clamp(24 / side, 0.8, 2.2), color: TILE_COLOUR },
    hoverinfo: "skip",
  };
  /** @param {(tile: number) => number} position */
  const along = (position) =>
    Array.from(links.start).flatMap((start, link) => [
      position(start),
      position(at(links.end, link)),
      null,
    ]);
  const wires = {
    type: "scatter3d",
    mode: "lines",
    x: along((tile) => at(tiles.x, tile)),
    y: along((tile) => at(tiles.y, tile)),
    z: along(() => 0.01),
    line: { width: 1.5, color: LINK_COLOUR },
    hoverinfo: "skip",
  };
  /** @param {number[]} samples */
  const axis = (samples) => ({
    visible: false,
    range: [at(samples, 0), at(samples, samples.length - 1)],
  });
  // An orthographic scene is two units high, however far its eye is.
  const units = (2 * scale) / host.clientHeight;
  const layout = {
    width: host.clientWidth,
    height: host.clientHeight,
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: "rgba(0,0,0,0)",
    showlegend: false,
    scene: {
      xaxis: axis(xs),
      yaxis: axis(ys),
      zaxis: axis([-0.5, 1.5]),
      aspectmode: "manual",
      aspectratio: { x: units * size.x, y: units * size.y, z: 2 * units * size.z },
      dragmode: false,
      hovermode: false,
      camera: cameraOf(eye, 2 / host.clientHeight, 4 * units),
    },
  };
  const config = {
    displayModeBar: false,
    scrollZoom: false,
    plotGlPixelRatio: Math.max(1.5, devicePixelRatio),
  };
  await (await loadPlotly()).react(host, [surface, wires, dots], layout, config);
}
