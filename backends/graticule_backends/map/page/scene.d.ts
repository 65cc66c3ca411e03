// What Python hands to the page, as it is once unpacked. Figures are in SI units, times count from
// the start of the run, and shares are from 0 to 1. A number that refers to a tile, a link, a
// kernel, a channel or an event is its position in that list; -1 is none. Every string is plain
// text that may come from the user.

/** How a typed array is stored: little-endian, deflated with a zlib header, in base64. */
interface Packed {
  packed: "u8" | "i32" | "u32" | "f32" | "f64";
  data: string;
}

interface Scene {
  version: 1;
  name: string;
  /** The keyword that declares it: `system`, `fn`, `kernel` or `network`. */
  kind: string;
  doc: string;
  source: Source;
  opensOn: "placement" | "braid" | "hypergraph";
  /** One, or two to compare. None if nothing was run, and then `whyNoRun` is a sentence. */
  runs: Run[];
  whyNoRun: string | null;
  /** That of the entry, then those of the kernels and functions that it uses. */
  hypergraphs: import("./hypergraph.js").Hypergraph[];
}

/** Lines and columns count from 1, and columns count characters. */
interface Source {
  file: string;
  line: number;
  column: number;
  endLine: number;
  endColumn: number;
}

interface Run {
  /** `board`, or `board with cool`. */
  label: string;
  /** A sentence on where the figures come from. They are all estimates. */
  basis: string;
  chip: Chip;
  kernels: Kernel[];
  channels: Channel[];
  groups: Group[];
  /** The tiles that only pass values on. */
  relays: number[];
  timeline: Timeline;
  traffic: Traffic;
  braid: Braid;
  /** For each kernel on a GA144; null on any other chip. */
  machines: Machine[] | null;
  summary: Summary;
  /** Sentences on a deadlock, a failed check or a limit passed. */
  failures: string[];
  /** Sentences on anything else, such as that there was no input. */
  notes: string[];
  /** What was aggregated or left out, for the views that draw that part to show. */
  aggregated: { part: "chip" | "timeline" | "braid" | "machines"; text: string }[];
}

interface Chip {
  name: string;
  /** False if the system is not placed: each kernel then has a made-up tile, and no links. */
  isPhysical: boolean;
  /** The length of one unit of `x` and `y`, which is about the distance between neighbours. */
  pitchMetres: number;
  tiles: Tiles;
  tileClasses: { name: string; memoryBytes: number | null; slots: number }[];
  links: Links;
  linkClasses: { name: string; kind: string; isOneWay: boolean }[];
  /** The first is the whole chip, and a parent comes before its parts. */
  islands: Island[];
  /** False if the topology has no hierarchy, and the islands are just blocks of neighbours. */
  hasOwnIslands: boolean;
}

interface Tiles {
  count: number;
  /** The address, by which pins and reports name it: `(column, row)`. */
  column: Int32Array;
  row: Int32Array;
  /** `y` grows upwards. */
  x: Float32Array;
  y: Float32Array;
  tileClass: Int32Array;
  isDead: Uint8Array;
  /** The smallest that holds it. */
  island: Int32Array;
  /** Over the whole run. Blocked is the rest of the time. */
  runningShare: Float32Array;
  asleepShare: Float32Array;
  /** Without the links'. */
  energyJoules: Float64Array;
}

/** A two-way link is listed once. */
interface Links {
  count: number;
  start: Int32Array;
  end: Int32Array;
  linkClass: Int32Array;
  /** In bytes a second; NaN where the chip states none. */
  bandwidth: Float32Array;
}

interface Island {
  name: string;
  parent: number;
  depth: number;
  /** The mean of its tiles' positions, and the distance from there to the furthest. */
  x: number;
  y: number;
  radius: number;
  /** These count its parts too. */
  tiles: number;
  kernels: number;
  runningShare: number;
  energyJoules: number;
}

/** A `node` of the system. On the GA144, every node with code is one, whatever its role. */
interface Kernel {
  /** `smooth`, `stage[2]`. No two are the same. */
  name: string;
  /** The declaration that it runs, such as `average`. Those of one share a colour. */
  kernel: string;
  role: "kernel" | "relay" | "input" | "output" | "fork" | "hub";
  tile: number;
  /** Of the `node`, and of the `kernel` that it runs. */
  source: Source;
  definition: Source | null;
  doc: string;
  memoryBytes: number | null;
  runningShare: number;
  /** Of its operations. */
  energyJoules: number;
  /** When the run stopped: `ended`, `waits to receive on mid` and the like. */
  finalState: string;
}

interface Channel {
  name: string;
  type: string;
  depth: number;
  /** Whether it is a port of the system. The outside is then its writer (-1) or its one reader. */
  port: "in" | "out" | null;
  writer: number;
  readers: number[];
  /** Pairs of tiles, outward from the writer. A broadcast's is a tree. */
  route: [number, number][];
  values: number;
  source: Source;
  doc: string;
}

/** A `colocate` clause. */
interface Group {
  /** `tile`, `row`, `column` or `block(2, 2)`. */
  region: string;
  kernels: number[];
  source: Source;
}

/** Equal bins that cover the run. A field's entry for a tile is at `bin * tiles.count + tile`. */
interface Timeline {
  seconds: number;
  bins: number;
  /** The shares of the bin spent running and asleep, from 0 to 255. */
  running: Uint8Array;
  asleep: Uint8Array;
  /** The mean in the bin, in watts. A link's is shared between its ends. */
  power: Float32Array;
  /** The joules that lie on the tile at the end of the bin, after diffusion. */
  heat: Float32Array;
  heatMethod: string;
  /** The sends and receives. */
  events: Uint32Array;
  /** For each bin, of the whole chip. */
  totalPower: Float32Array;
  /** The largest entry of each field, for a scale that holds still as time passes. */
  most: { power: number; heat: number; events: number };
}

/** Each direction of a link that a route uses is a way. Counts are of words on the GA144. */
interface Traffic {
  count: number;
  unit: "values" | "words";
  /** Tiles. */
  start: Int32Array;
  end: Int32Array;
  /** Over the whole run. */
  values: Uint32Array;
  saturation: Float32Array;
  /** Those that arrived in each bin, at `bin * count + way`. Summed so far, they are highways. */
  byBin: Uint32Array;
}

/** A strand is a kernel. It holds every event from `from` to `to`: the whole run, unless long. */
interface Braid {
  from: number;
  to: number;
  /** The kernels, in an order that keeps partners close. */
  order: Int32Array;
  events: Events;
  /** When each kernel ran. Between these it waited. */
  stretches: { count: number; kernel: Int32Array; start: Float64Array; end: Float64Array };
  /** Values crossing ways, by `start`. On the GA144 a crossing takes no time. */
  hops: { count: number; way: Int32Array; start: Float64Array; end: Float64Array };
  criticalPath: CriticalPath;
  /** A cycle, or one wait on a kernel that has ended. Empty without a deadlock. */
  deadlock: Wait[];
}

/** In order of time, and each after all that precede it causally. */
interface Events {
  count: number;
  kernel: Int32Array;
  channel: Int32Array;
  isSend: Uint8Array;
  /** Which of the channel's values, from 0. */
  index: Uint32Array;
  /** When the kernel asked, and when the value left or was taken. */
  issued: Float64Array;
  time: Float64Array;
  /** For a receive, the send of its value; -1 for an input, or one before `from`. */
  sentBy: Int32Array;
  /**
   * The direct causes of event e are `causes[causesStart[e]]` up to `causes[causesStart[e + 1]]`:
   * the kernel's event before, the send of its value, and the receives that made room for it.
   * Their closure is its past cone, and the closure of the reverse its future cone.
   */
  causesStart: Uint32Array;
  causes: Int32Array;
  isCritical: Uint8Array;
}

/** The chain of work and waits, from time 0, that the end of the run waited for. */
interface CriticalPath {
  /** Its corners, in order of time, over the whole run. */
  count: number;
  kernel: Int32Array;
  time: Float64Array;
  /** They add up to the run's time. */
  seconds: { computing: number; travelling: number; acknowledging: number; queued: number };
}

interface Wait {
  kernel: number;
  operation: "send" | "recv";
  channel: number;
  waitsFor: number;
  since: number;
}

/** One F18A. A step is its state as it begins a word, in order of time. */
interface Machine {
  /** GreenArrays' number for it, such as 708. */
  node: number;
  /** One line for each word of RAM, by address. */
  listing: { label: string; text: string; word: number }[];
  instructions: number;
  steps: number;
  /** The steps tell its state up to this time, which is the run's end unless they were cut. */
  until: number;
  time: Float64Array;
  address: Int32Array;
  a: Uint32Array;
  b: Uint32Array;
  /** Top first: T, S and 8 more at `step * 10`; R and 8 more at `step * 9`. */
  data: Uint32Array;
  returns: Uint32Array;
  /** What a cell holds until something is written there. */
  unset: number;
}

interface Summary {
  events: number;
  seconds: number;
  energyJoules: number;
  /** They add up to `energyJoules`. */
  energyTerms: { name: string; joules: number }[];
  meanPowerWatts: number | null;
  activityVolumeSeconds: { total: number; tiles: number; links: number };
  /** The share of the occupied tiles' time spent running. */
  utilisation: number;
  /** The share of the time for which the busiest link is held. */
  saturation: number;
  /** The share of all tiles' time spent asleep. */
  dormancy: number;
  tilesUsed: number;
  tilesInAll: number;
  /** Links crossed, summed over the channels. */
  hops: number;
  /** `ratio` is the run's energy over `joules`, the bound; null if no bit was erased. */
  landauer: { bits: number; kelvin: number; joules: number; ratio: number | null; method: string };
  outputs: {
    name: string;
    values: number;
    meanLatencySeconds: number | null;
    throughputPerSecond: number | null;
  }[];
  /** The costs that the chip leaves out, each as `op_time=1[ns]`. */
  assumed: string[];
}
