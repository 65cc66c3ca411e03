// Two placements of one system, side by side at one time, with what each costs.

import { paintSelection, thingOn } from "./atlas.js";
import { onProgram } from "./camera.js";
import { drawTables } from "./compare-tables.js";
import { initialOptions } from "./controls.js";
import { present, svg } from "./dom.js";
import { HEADING, fitted, label, path, picture } from "./marks.js";
import { paintSvg } from "./pen.js";
import { choose, kindsOf, lookUp, namedSelection } from "./selection.js";
import { sightOf, wholeChip } from "./sight.js";
import { current } from "./store.js";
import { THEMES } from "./theme.js";
import { activitySheet } from "./view-activity.js";
import { placementSheet } from "./view-placement.js";
import { wavesSheet } from "./view-waves.js";

const LAYER = "compare.layer";
const SHEETS = { placement: placementSheet, activity: activitySheet, waves: wavesSheet };
const HEAD = 26;
const LEAST_MAP = 200;

/** One run's half of the picture. @param {Run} run @param {number} index */
function sideOf(run, index) {
  const sheets = new Map(Object.entries(SHEETS).map(([name, sheetOf]) => [name, sheetOf(run)]));
  const settings = initialOptions([...sheets.values()].flatMap(({ controls }) => controls ?? []));
  return {
    run,
    index,
    letter: index ? "B" : "A",
    sight: sightOf(run, wholeChip(), 1, 1),
    sheet: () => present(sheets.get(String(current().options[LAYER]))),
    /** An event of one run is nothing in the other, but a name is. @param {State} state @returns {State} */
    own: (state) => ({
      ...state,
      time: Math.min(state.time, run.timeline.seconds),
      selection: lookUp(state.selection?.kind === "event" ? null : namedSelection(), index),
      options: { ...settings, ...state.options },
    }),
  };
}

/** @param {Run} run */
function remarksOf({ failures, notes, basis }) {
  return [...failures, ...notes, basis];
}

/** @type {View["mount"]} */
function mount(host, { runs }, shownRun) {
  Object.assign(host, { tabIndex: 0, role: "group", ariaLabel: "Comparison" });
  Object.assign(host.style, { overflowY: "auto", scrollbarGutter: "stable" });
  const sides = runs.map(sideOf);

  // Not `click`, which is lost when play redraws the picture between press and release.
  host.addEventListener("pointerup", ({ clientX, clientY }) => {
    const { left, top } = host.getBoundingClientRect();
    const half = present(sides[0]).sight.width;
    const { run, index, sheet, sight } = present(sides[Number(clientX - left > half)]);
    const y = clientY - top + host.scrollTop - HEAD;
    if (y > sight.height || clientX - left > 2 * half) return;
    const thing = thingOn(run, sheet(), sight, clientX - left - index * half, y);
    const name = thing && present(kindsOf(index)[thing.kind]).name(thing.index);
    choose(lookUp(name ? { kind: thing.kind, name } : null, shownRun));
  });

  /** @param {State} state */
  function drawn(state) {
    const theme = THEMES[state.theme];
    const width = Math.max(host.clientWidth, 300);
    const half = width / 2;
    const tables = drawTables(runs, state.time, theme, width);
    const top = Math.max(LEAST_MAP, host.clientHeight - tables.height);
    tables.group.setAttribute("transform", `translate(0 ${top})`);
    const maps = sides.map((side) => {
      const { run, index, letter } = side;
      const sight = (side.sight = sightOf(run, onProgram(run, half, top - HEAD), half, top - HEAD));
      const own = side.own(state);
      const map = paintSvg(sight.width, sight.height, (pen) => {
        side.sheet().paint(pen, sight, own);
        paintSelection(pen, run, sight, own);
      });
      const ended = state.time > run.timeline.seconds ? ", ended" : "";
      const title = fitted(`${letter}: ${run.label}${ended}`, 0.9 * half, 13);
      const style = { ...HEADING, "text-anchor": "middle" };
      return svg(
        "g",
        { "data-run": letter, transform: path`translate(${index * half} ${HEAD})` },
        label(title, half / 2, -8, theme.ink, style),
        map,
      );
    });
    return picture(width, top + tables.height, ...maps, tables.group);
  }

  return {
    controls: [
      {
        key: LAYER,
        label: "Show",
        initial: "placement",
        choices: Object.keys(SHEETS).map((name) => [name, name]),
      },
    ],
    draw: (state) => host.replaceChildren(drawn(state)),
    legend(state) {
      const entries = sides.flatMap(({ letter, sheet, sight, own }) =>
        sheet()
          .legend(sight, own(state))
          .map((entry) => ({ letter, entry, key: JSON.stringify(entry) })),
      );
      // A scale that differs between the runs is given for each.
      return [...new Map(entries.map((each) => [each.key, each])).values()].map(
        ({ letter, entry, key }) =>
          entries.some((other) => other.entry.label === entry.label && other.key !== key)
            ? { ...entry, label: `${letter}: ${entry.label}` }
            : entry,
      );
    },
    notices() {
      const [shown, other] = [present(runs[shownRun]), present(sides[1 - shownRun])];
      return remarksOf(other.run)
        .filter((text) => !remarksOf(shown).includes(text))
        .map((text) => `${other.letter}: ${text}`);
    },
    svg: drawn,
  };
}

/** @type {View} */
export const compareView = {
  id: "compare",
  title: "Compare",
  caption: "Two placements, and what each costs. Every figure is an estimate.",
  timed: true,
  showsAllRuns: true,
  missing: ({ runs, whyNoRun }) =>
    runs.length > 1
      ? undefined
      : (whyNoRun ?? "There is one placement. For a second, give --compare a policy or a chip."),
  mount,
};
