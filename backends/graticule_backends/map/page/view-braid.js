// The causal braid: a strand for each node, with time running down.

import { coneOf } from "./braid-cone.js";
import { explainDeadlock } from "./braid-deadlock.js";
import { eventsIn, frameOf, strandsOf } from "./braid-frame.js";
import { braidColours, drawBraid } from "./braid-picture.js";
import { present } from "./dom.js";
import { clamp, count, percent, quantity } from "./format.js";
import { countBefore } from "./kernel-state.js";
import { wantedEntries } from "./legend.js";
import { navigate } from "./navigation.js";
import { aggregationOf, at, withoutRun } from "./run.js";
import { choose, select, showTipOf } from "./selection.js";
import { current, update } from "./store.js";
import { THEMES, flow } from "./theme.js";

const [PATH, SQUEEZED] = ["braid.path", "braid.squeezed"];
const EVENTS_A_STRAND = 16; // in the opening sight
const FEW_STRANDS = 12;
const REACH = 10; // of the pointer, in pixels
const SHORTEST_SIGHT = 1e-9; // as a share of the run
const MARGIN = 0.02; // before the start and after the end, as a share of the sight

/** @param {Run} run @returns {Things} */
function eventsOf(run) {
  const { events } = run.braid;
  const channel = (/** @type {number} */ event) => present(run.channels[at(events.channel, event)]);
  const kernel = (/** @type {number} */ event) => present(run.kernels[at(events.kernel, event)]);
  return {
    noun: "event",
    count: events.count,
    name: (event) =>
      `${kernel(event).name} ${at(events.isSend, event) ? "sends" : "receives"} ${channel(event).name} #${at(events.index, event)}`,
    note: (event) => `at ${quantity(at(events.time, event), "s", 7)}`,
    source: (event) => channel(event).source,
    facts(event) {
      const causes = events.causes.subarray(
        at(events.causesStart, event),
        at(events.causesStart, event + 1),
      );
      return [
        ["Node", [{ kind: "kernel", index: at(events.kernel, event) }]],
        ["Channel", [{ kind: "channel", index: at(events.channel, event) }]],
        ["Waited", quantity(at(events.time, event) - at(events.issued, event), "s")],
        ["Critical", at(events.isCritical, event) ? "yes" : "no"],
        ["Follows", Array.from(causes, (index) => ({ kind: "event", index }))],
      ];
    },
  };
}

/** @param {Run} run */
function criticalTimes({ braid: { criticalPath }, summary }) {
  const { computing, travelling, acknowledging, queued } = criticalPath.seconds;
  const terms = Object.entries({ computing, travelling, acknowledging, queued })
    .filter(([, seconds]) => seconds > 0)
    .map(([what, seconds]) => `${quantity(seconds, "s")} ${what}`);
  const total = `The critical path takes ${quantity(summary.seconds, "s")}`;
  return terms.length ? [`${total}: ${terms.join(", ")}.`] : [];
}

/** @type {View["mount"]} */
function mount(host, scene, runIndex) {
  const run = present(scene.runs[runIndex]);
  const { braid, timeline } = run;
  const { events, order } = braid;
  const strands = strandsOf(run);
  const length = timeline.seconds || 1e-9;
  const sight = { from: 0, to: length, firstStrand: 0, isSqueezed: false };
  const frame = () => frameOf(run, sight, host.clientWidth, host.clientHeight);
  /** @type {number[] | null} */
  let inSight = [];
  /** @type {import("./braid-cone.js").Cone | undefined} */
  let cone;
  /** @type {Pick<State, "time" | "selection"> | undefined} */
  let last;

  /** @param {number} from @param {number} span */
  function look(from, span) {
    const whole = clamp(span, SHORTEST_SIGHT * length, length / (1 - 2 * MARGIN));
    sight.from = clamp(from, -MARGIN * whole, length - (1 - MARGIN) * whole);
    sight.to = sight.from + whole;
  }

  /** Moves the sight only if it must. @param {number} time */
  function bringTime(time, isPlaying = false) {
    const span = sight.to - sight.from;
    if (isPlaying && time > sight.from + 0.7 * span) look(time - 0.7 * span, span);
    else if (time < sight.from || time > sight.to) look(time - span / 2, span);
  }

  /** @param {number} kernel */
  function bringStrand(kernel) {
    if (!frame().shows(kernel)) sight.firstStrand = at(strands, kernel) - frame().shown / 2;
  }

  /** The kernel whose strand a selection lies on. @param {Selected | null} selection */
  function kernelOf(selection) {
    if (selection?.kind === "event") return at(events.kernel, selection.index);
    if (selection?.kind === "kernel") return selection.index;
    if (selection?.kind !== "channel") return -1;
    const { writer, readers } = present(run.channels[selection.index]);
    return writer < 0 ? (readers[0] ?? -1) : writer;
  }

  /** @param {State} state */
  function open({ time }) {
    const share = (EVENTS_A_STRAND * order.length) / Math.max(events.count, 1);
    const span =
      share > 0.6 && braid.to >= timeline.seconds
        ? Infinity
        : Math.min(share, 1 - 2 * MARGIN) * (braid.to - braid.from);
    const moment = clamp(time, braid.from, braid.to);
    look(0, span || length);
    const shown = sight.to - sight.from;
    look(
      Math.min(moment - shown / 2, braid.to < timeline.seconds ? braid.to - shown : Infinity),
      shown,
    );
    const nearest = countBefore(events.count, (event) => at(events.time, event) <= moment) - 1;
    bringStrand(braid.deadlock[0]?.kernel ?? events.kernel[nearest] ?? at(order, 0));
  }

  /** @param {number} x @param {number} y @returns {Selected | null} */
  function thingAt(x, y) {
    const now = frame();
    const kernel = now.kernels[Math.floor((x - now.left) / now.pitch)];
    if (kernel === undefined) return null;
    const distance = (/** @type {number} */ event) =>
      Math.hypot(now.x(at(events.kernel, event)) - x, now.y(at(events.time, event)) - y);
    const [event] = (inSight ?? [])
      .filter((each) => distance(each) < REACH)
      .sort((a, b) => distance(a) - distance(b));
    if (event !== undefined) return { kind: "event", index: event };
    return y < now.top || Math.abs(now.x(kernel) - x) < REACH
      ? { kind: "kernel", index: kernel }
      : null;
  }

  /** A kernel's first event from `start` on, going either way. @param {number} kernel @param {number} start @param {number} way */
  function nextEvent(kernel, start, way) {
    if (start < 0) return -1;
    return way > 0
      ? events.kernel.indexOf(kernel, start)
      : events.kernel.lastIndexOf(kernel, start);
  }

  /** @param {Selected | null} selection @param {(selection: Selected | null) => void} how */
  function pick(selection, how) {
    if (selection?.kind === "event")
      update({ time: at(events.time, selection.index), playing: false });
    how(selection);
  }

  const buttons = navigate(
    host,
    "Causal braid. Left and right choose a node, up and down an event.",
    {
      scrolls: true,
      pan(dx, dy) {
        const now = frame();
        look(now.time(now.top - dy), now.to - now.from);
        sight.firstStrand = clamp(sight.firstStrand - dx / now.pitch, 0, order.length - now.shown);
      },
      zoom(factor, _, y) {
        const { from, to, time } = frame();
        look(time(y) - (time(y) - from) / factor, (to - from) / factor);
      },
      focus: () => [0, frame().y(clamp(current().time, sight.from, sight.to))],
      fit: () => look(0, Infinity),
      step(dx, dy) {
        const { selection, time } = current();
        const own = kernelOf(selection);
        if (dx || own < 0) {
          const strand =
            own < 0 ? frame().first : clamp(at(strands, own) + dx, 0, order.length - 1);
          select({ kind: "kernel", index: at(order, strand) });
          return;
        }
        const before = countBefore(events.count, (event) => at(events.time, event) < time);
        const index =
          selection?.kind === "event"
            ? nextEvent(own, selection.index + dy, dy)
            : nextEvent(own, dy > 0 ? before : before - 1, dy);
        const found =
          index < 0 && selection?.kind !== "event" ? nextEvent(own, before, -dy) : index;
        if (found >= 0) pick({ kind: "event", index: found }, select);
      },
      click: (x, y) => pick(thingAt(x, y), choose),
      hover(x, y, pointer) {
        const thing = thingAt(x, y);
        host.style.cursor = thing ? "pointer" : "";
        if (thing) showTipOf(pointer, thing);
      },
    },
  );

  /** @param {State} state */
  const drawn = (state) =>
    drawBraid(run, frame(), state, inSight, cone, Boolean(state.options[PATH]));
  // A long cycle is seen to close only with every strand in sight.
  const squeeze = {
    key: SQUEEZED,
    label: "All nodes",
    initial: braid.deadlock.length > FEW_STRANDS,
  };
  const isShaded = () =>
    !inSight ||
    Math.max(sight.from, 0) < braid.from ||
    Math.min(sight.to, timeline.seconds) > braid.to;

  return {
    controls: [
      { key: PATH, label: "Critical path", initial: true },
      ...(order.length > FEW_STRANDS ? [squeeze] : []),
      ...buttons,
    ],
    draw(state) {
      const { time, selection } = state;
      sight.isSqueezed = Boolean(state.options[SQUEEZED]);
      if (!last) open(state);
      else if (time !== last.time) bringTime(time, state.playing);
      if (selection !== last?.selection) {
        cone = selection?.kind === "event" ? coneOf(run, selection.index) : undefined;
        if (cone) bringTime(at(events.time, cone.apex));
        if (kernelOf(selection) >= 0) bringStrand(kernelOf(selection));
      }
      last = { time, selection };
      inSight = eventsIn(run, frame());
      host.replaceChildren(drawn(state));
    },
    legend({ theme: name, options }) {
      const theme = THEMES[name];
      const colours = braidColours(theme);
      /** @type {[unknown, LegendEntry][]} */
      const entries = [
        [
          inSight,
          { label: "Running, in its kernel's colour", swatch: "box", colour: theme.accent },
        ],
        [inSight, { label: "Send", swatch: "dot", colour: theme.ink }],
        [inSight, { label: "Receive", swatch: "ring", colour: theme.ink }],
        [options[PATH], { label: "Critical path", swatch: "line", colour: colours.critical }],
        [
          cone,
          {
            label: `Past: ${count(cone?.past ?? 0, "event")}`,
            swatch: "box",
            colour: colours.past,
          },
        ],
        [
          cone,
          {
            label: `Future: ${count(cone?.future ?? 0, "event")}`,
            swatch: "box",
            colour: colours.future,
          },
        ],
        [
          braid.deadlock.length,
          { label: "Waits for ever", swatch: "dashed", colour: theme.danger },
        ],
        [isShaded(), { label: "Tile running", ramp: flow[name], ticks: [0, 1].map(percent) }],
      ];
      return wantedEntries(entries);
    },
    notices() {
      const { first, shown } = frame();
      const notices = [
        ...explainDeadlock(run),
        ...criticalTimes(run),
        ...aggregationOf(run, "braid"),
      ];
      if (shown < order.length) {
        notices.push(
          `Strands ${count(first + 1)} to ${count(first + shown)} of ${count(order.length)}: drag sideways for the others.`,
        );
      }
      if (!inSight)
        notices.push(
          "Too many events to draw one by one, so activity is shaded: zoom in to see them.",
        );
      return notices;
    },
    svg: drawn,
  };
}

/** @type {View} */
export const braidView = {
  id: "braid",
  title: "Braid",
  caption: "Time runs down each node's strand. Choose an event for its causal cone.",
  timed: true,
  missing: withoutRun,
  things: (scene, run) => ({ event: eventsOf(present(scene.runs[run])) }),
  mount,
};
