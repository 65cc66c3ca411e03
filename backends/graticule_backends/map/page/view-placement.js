// Where the kernels were put, and which way their channels go.

import { onChip } from "./atlas.js";
import { present, textWidth } from "./dom.js";
import { LEGIBLE, deadLegend, inkOn, letter, letterSize, paintDead, paintLinks } from "./fabric.js";
import { clamp, count, percent } from "./format.js";
import { wantedEntries } from "./legend.js";
import { drawArrowhead, outlineOf } from "./plane.js";
import { channelAt, isChosen, legsOf, lineOf, routeWidth } from "./routes.js";
import { at, declarationsOf, kernelsOn, tileName, withoutRun } from "./run.js";
import { THEMES, mix, series } from "./theme.js";
import { groundOf } from "./sight.js";

/** @import { Pen } from "./pen.js" */
/** @import { Sight } from "./sight.js" */
/** @import { Theme } from "./theme.js" */

const TERRITORY = 0.88; // of a tile's room
const MOST_IN_LEGEND = 14;

/** @param {Run} run @returns {import("./atlas.js").Sheet} */
export function placementSheet(run) {
  const { tiles, links } = run.chip;
  const { room, all } = groundOf(run);
  const declarations = declarationsOf(run);
  const kernelAt = (/** @type {number} */ index) => present(run.kernels[index]);
  const residents = all.map((tile) =>
    kernelsOn(run)(tile).filter((index) => kernelAt(index).role !== "relay"),
  );
  const residentsOf = (/** @type {number} */ tile) => residents[tile] ?? [];
  const owners = residents.map(([first]) =>
    first === undefined ? undefined : declarations.get(kernelAt(first).kernel),
  );
  const outlines = run.groups.map(({ kernels }, index) => {
    const points = kernels
      .map((kernel) => kernelAt(kernel).tile)
      .map(
        (tile) =>
          /** @type {import("./plane.js").Point} */ ([at(tiles.x, tile), at(tiles.y, tile)]),
      );
    return outlineOf(points, room * (0.49 + 0.035 * (index % 3)));
  });

  /** @param {Theme} theme @param {number} index */
  function colourOf(theme, index) {
    const place = declarations.get(run.kernels[index]?.kernel ?? "");
    return place === undefined ? theme.muted : series(theme, place);
  }

  /** A tile's kernels are stacked, as many as fit. @param {Sight} sight @param {number} tile */
  function badgesOn(sight, tile) {
    const isNamed = sight.size >= LEGIBLE;
    const own = residentsOf(tile);
    const height = isNamed ? letterSize(sight) + 7 : (0.5 * sight.size) / Math.min(own.length, 4);
    const pitch = isNamed ? height + 2 : height;
    const shown = own.slice(0, isNamed ? Math.floor((TERRITORY * sight.size) / pitch) : 4);
    return shown.map((kernel, row) => {
      const more =
        row === shown.length - 1 && own.length > shown.length
          ? ` +${own.length - shown.length}`
          : "";
      const text = isNamed ? kernelAt(kernel).name + more : "";
      const width = isNamed
        ? Math.min(textWidth(text, letterSize(sight)) + 12, 0.84 * sight.size)
        : 0.5 * sight.size;
      return {
        kernel,
        text,
        width,
        height,
        x: sight.x(tile),
        y: sight.y(tile) + (row - (shown.length - 1) / 2) * pitch,
      };
    });
  }

  /** Neighbours that run the same kernel are joined. @param {Pen} pen @param {Sight} sight @param {Theme} theme */
  function paintTerritories(pen, sight, theme) {
    const side = TERRITORY * sight.size;
    const radius = Math.min(0.18 * side, 16);
    const tints = theme.series.map((colour) => mix(theme.surface, colour, 0.2));
    const tintOf = (/** @type {number | undefined} */ owner) =>
      owner === undefined ? theme.raised : tints[owner % tints.length];
    for (let link = 0; link < links.count; link++) {
      const [start, end] = [at(links.start, link), at(links.end, link)];
      if (owners[start] === undefined || owners[start] !== owners[end] || !sight.shows(start, end))
        continue;
      const [dx, dy] = [sight.x(end) - sight.x(start), sight.y(end) - sight.y(start)];
      if (Math.hypot(dx, dy) > 1.2 * sight.scale) continue;
      const fill = tintOf(owners[start]);
      if (Math.abs(dx * dy) > 1)
        pen.line(sight.link(start, end), { stroke: fill, width: 0.7 * side });
      else
        pen.box(
          sight.x(start) + dx / 2,
          sight.y(start) + dy / 2,
          Math.abs(dx) || side,
          Math.abs(dy) || side,
          0,
          { fill },
        );
    }
    for (const tile of sight.tiles) {
      const [x, y] = [sight.x(tile), sight.y(tile)];
      if (residentsOf(tile).length)
        pen.box(x, y, side, side, radius, { fill: tintOf(owners[tile]) });
      else if (!at(tiles.isDead, tile))
        pen.box(x, y, 0.3 * side, 0.3 * side, radius / 2.5, {
          fill: theme.raised,
          stroke: side > 12 ? theme.line : undefined,
        });
    }
  }

  /** @param {Pen} pen @param {Sight} sight @param {State} state */
  function paintRoutes(pen, sight, { theme: name, selection }) {
    const theme = THEMES[name];
    const legs = legsOf(run).filter(({ start, end }) => sight.shows(start, end));
    const chosen = legs.filter(({ channel }) => isChosen(run, channel, selection));
    for (const [batch, isStressed] of /** @type {const} */ ([
      [legs, false],
      [chosen, true],
    ])) {
      for (const leg of batch) {
        const { name: channel, writer } = present(run.channels[leg.channel]);
        const stroke = isStressed ? theme.ink : colourOf(theme, writer);
        const [points, width] = [lineOf(sight, leg), routeWidth(sight) + Number(isStressed)];
        pen.line(points, {
          stroke,
          width,
          about: () => `${channel}: ${tileName(run, leg.start)} to ${tileName(run, leg.end)}`,
        });
        if (sight.size > 24) drawArrowhead(pen, points, 2 + 1.4 * width, stroke);
      }
    }
  }

  /** @param {Pen} pen @param {Sight} sight @param {Theme} theme */
  function paintKernels(pen, sight, theme) {
    for (const tile of sight.tiles) {
      for (const { kernel, text, x, y, width, height } of badgesOn(sight, tile)) {
        const fill = colourOf(theme, kernel);
        const about = () => `${kernelAt(kernel).name} at ${tileName(run, tile)}`;
        pen.box(x, y, width, height, Math.min(height / 4, 5), { fill, about });
        letter(pen, sight, text, x, y, inkOn(fill), width - 3);
      }
    }
    const reach = clamp(0.11 * sight.size, 2, 12);
    for (const tile of run.relays) {
      const [x, y] = [sight.x(tile), sight.y(tile)];
      const style = {
        fill: theme.ink,
        stroke: theme.surface,
        about: () => `relay at ${tileName(run, tile)}`,
      };
      pen.area([[x - reach, y, x, y - reach, x + reach, y, x, y + reach]], style);
    }
  }

  return {
    paint(pen, sight, state) {
      const theme = THEMES[state.theme];
      paintLinks(pen, run, sight, theme);
      paintTerritories(pen, sight, theme);
      run.groups.forEach(({ region, kernels }, index) => {
        const about = () =>
          `same ${region}: ${kernels.map((kernel) => kernelAt(kernel).name).join(", ")}`;
        pen.area([sight.project(present(outlines[index]))], {
          stroke: theme.muted,
          width: 1.5,
          dash: [5, 4],
          about,
        });
      });
      paintRoutes(pen, sight, state);
      paintKernels(pen, sight, theme);
      paintDead(pen, run, sight, theme);
    },
    legend(_, state) {
      const theme = THEMES[state.theme];
      const hasHelpers = run.kernels.some(({ role }) => role !== "kernel" && role !== "relay");
      /** @type {[unknown, LegendEntry][]} */
      const marks = [
        [hasHelpers, { label: "Pin, fork or hub", swatch: "box", colour: theme.muted }],
        [
          legsOf(run).length,
          { label: "Channel, in its writer's colour", swatch: "line", colour: theme.muted },
        ],
        [run.relays.length, { label: "Relay", swatch: "diamond", colour: theme.ink }],
        [run.groups.length, { label: "Co-location group", swatch: "dashed", colour: theme.muted }],
      ];
      /** @type {LegendEntry[]} */
      const kernels = [...declarations]
        .slice(0, MOST_IN_LEGEND)
        .map(([label, place]) => ({ label, swatch: "box", colour: series(theme, place) }));
      return [...kernels, ...wantedEntries(marks), ...deadLegend(run, theme)];
    },
    notices(_, state) {
      const { hops, tilesUsed } = run.summary;
      const totals = `${count(run.kernels.length, "node")} on ${count(tilesUsed, "tile")}, with ${count(hops, "hop")} and ${count(run.relays.length, "relay")}.`;
      const repeats = declarations.size > THEMES[state.theme].series.length;
      return run.chip.isPhysical
        ? [
            totals +
              (repeats ? ` Colours repeat among the ${count(declarations.size, "kernel")}.` : ""),
          ]
        : [];
    },
    thingAt(x, y, sight) {
      const tile = sight.tileAt(x, y);
      const badges = tile === undefined ? [] : badgesOn(sight, tile);
      const badge = badges.find(
        (each) => Math.abs(x - each.x) <= each.width / 2 && Math.abs(y - each.y) <= each.height / 2,
      );
      return badge ? { kind: "kernel", index: badge.kernel } : channelAt(run, sight, x, y);
    },
    tip: (tile) => [`the tile runs ${percent(at(tiles.runningShare, tile))} of the time`],
  };
}

/** @type {View} */
export const placementView = {
  id: "placement",
  title: "Placement",
  caption: "Each kernel's territory, and the route of every channel.",
  timed: false,
  missing: withoutRun,
  mount: onChip(placementSheet, "program"),
};
