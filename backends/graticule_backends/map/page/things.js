// What the list and the details say of a run's kernels, channels, tiles and islands.

import { present } from "./dom.js";
import { bytes, count, percent, quantity } from "./format.js";
import { stateOf } from "./kernel-state.js";
import { machineFacts } from "./machine.js";
import {
  at,
  channelsInto,
  channelsOutOf,
  channelsThrough,
  entryOf,
  indexBy,
  kernelsOn,
  tileName,
} from "./run.js";

/** @param {string} kind @param {number[]} indices @returns {Selected[]} */
function all(kind, indices) {
  return indices.filter((index) => index >= 0).map((index) => ({ kind, index }));
}

/** @param {Run} run @returns {Record<string, Things>} */
export function thingsOfRun(run) {
  return { kernel: kernels(run), channel: channels(run), tile: tiles(run), island: islands(run) };
}

/** @param {Run} run @returns {Things} */
function kernels(run) {
  const get = (/** @type {number} */ index) => present(run.kernels[index]);
  const groupsOf = indexBy(run.kernels.length, run.groups, (group) => group.kernels);
  return {
    noun: "node",
    count: run.kernels.length,
    name: (index) => get(index).name,
    note(index) {
      const { role, kernel, tile } = get(index);
      const what = role === "kernel" ? kernel : role;
      return run.chip.isPhysical ? `${what} at ${tileName(run, tile)}` : what;
    },
    column: { heading: "running", text: (index) => percent(get(index).runningShare) },
    source: (index) => get(index).source,
    doc: (index) => get(index).doc,
    facts(index, time) {
      const kernel = get(index);
      const machine = run.machines?.[index];
      /** @type {Fact[]} */
      const facts = [
        ["Now", stateOf(run, index, time).text],
        ...(machine ? machineFacts(machine, time) : []),
        ["Running", percent(kernel.runningShare)],
        ["Operations", quantity(kernel.energyJoules, "J")],
        ["Memory", kernel.memoryBytes === null ? "" : bytes(kernel.memoryBytes)],
        ["Tile", run.chip.isPhysical ? all("tile", [kernel.tile]) : ""],
        ["Reads", all("channel", channelsInto(run)(index))],
        ["Writes", all("channel", channelsOutOf(run)(index))],
        ["Kernel", kernel.definition ?? ""],
      ];
      for (const group of groupsOf(index)) {
        const { region, kernels: members } = present(run.groups[group]);
        facts.push([
          `Same ${region}`,
          all(
            "kernel",
            members.filter((other) => other !== index),
          ),
        ]);
      }
      return facts;
    },
  };
}

/** @param {Run} run @returns {Things} */
function channels(run) {
  const get = (/** @type {number} */ index) => present(run.channels[index]);
  return {
    noun: "channel",
    count: run.channels.length,
    name: (index) => get(index).name,
    note(index) {
      const { port, type } = get(index);
      return port ? `${port} ${type}` : type;
    },
    column: { heading: "values", text: (index) => count(get(index).values) },
    source: (index) => get(index).source,
    doc: (index) => get(index).doc,
    facts(index) {
      const { values, port, depth, route, writer, readers } = get(index);
      return [
        ["Values", count(values)],
        ["Depth", port ? "" : count(depth)],
        ["Route", run.chip.isPhysical ? count(route.length, "link") : ""],
        ["From", port === "in" ? "outside" : all("kernel", [writer])],
        ["To", port === "out" ? "outside" : all("kernel", readers)],
      ];
    },
  };
}

/** @param {Run} run @returns {Things} */
function tiles(run) {
  const { chip, timeline } = run;
  const relays = new Set(run.relays);
  const classOf = (/** @type {number} */ tile) =>
    present(chip.tileClasses[at(chip.tiles.tileClass, tile)]);
  return {
    noun: "tile",
    count: chip.tiles.count,
    name: (tile) => tileName(run, tile),
    note(tile) {
      const names = kernelsOn(run)(tile).map((kernel) => present(run.kernels[kernel]).name);
      if (names.length) return names.length > 3 ? count(names.length, "node") : names.join(", ");
      return at(chip.tiles.isDead, tile) ? "dead" : relays.has(tile) ? "relay" : "empty";
    },
    column: { heading: "running", text: (tile) => percent(at(chip.tiles.runningShare, tile)) },
    source: () => null,
    facts(tile, time) {
      const { name, memoryBytes } = classOf(tile);
      const now = entryOf(run, tile, time);
      return [
        ["Class", chip.tileClasses.length > 1 ? name : ""],
        ["Memory", memoryBytes === null ? "not stated" : bytes(memoryBytes)],
        ["Running", percent(at(chip.tiles.runningShare, tile))],
        ["Asleep", percent(at(chip.tiles.asleepShare, tile))],
        ["Energy", quantity(at(chip.tiles.energyJoules, tile), "J")],
        ["Power now", quantity(at(timeline.power, now), "W", 3)],
        ["Heat now", quantity(at(timeline.heat, now), "J", 3)],
        ["Nodes", all("kernel", kernelsOn(run)(tile))],
        ["Channels", all("channel", channelsThrough(run)(tile))],
        ["Island", all("island", [at(chip.tiles.island, tile)])],
      ];
    },
  };
}

/** @param {Run} run @returns {Things} */
function islands({ chip }) {
  const get = (/** @type {number} */ index) => present(chip.islands[index]);
  const partsOf = indexBy(chip.islands.length, chip.islands, (island) => [island.parent]);
  return {
    noun: "island",
    count: chip.islands.length,
    name: (index) => get(index).name,
    note: (index) => `${count(get(index).kernels, "node")} on ${count(get(index).tiles, "tile")}`,
    source: () => null,
    facts: (index) => [
      ["Running", percent(get(index).runningShare)],
      ["Energy", quantity(get(index).energyJoules, "J")],
      ["Part of", all("island", [get(index).parent])],
      ["Parts", all("island", partsOf(index))],
    ],
  };
}
