/** What the shell and a view know of each other. */

type ThemeName = "light" | "dark";

/** A `kernel`, `channel`, `tile` or `island` of the run shown, or one of a view's own `things`. */
interface Selected {
  kind: string;
  index: number;
}

/** All that can be selected of one kind. */
interface Things {
  /** In the singular. */
  noun: string;
  count: number;
  /** No two are the same, so that a selection outlasts an edit. */
  name(index: number): string;
  /** A few words to go with the name. */
  note(index: number): string;
  /** With this, they can be listed beside the views, each with a figure under this heading. */
  column?: { heading: string; text(index: number): string };
  source(index: number): Source | null;
  doc?(index: number): string;
  facts(index: number, time: number): Fact[];
}

/** Text, a place in the source, or other things, which become buttons. */
type Fact = [label: string, value: string | Source | Selected[]];

interface State {
  view: string;
  /** Which of the scene's runs is shown. */
  run: number;
  /** Seconds from the start of the run. */
  time: number;
  playing: boolean;
  selection: Selected | null;
  theme: ThemeName;
  /** The views' own settings, by key. They are kept across a refresh. */
  options: Record<string, string | number | boolean>;
}

type Swatch = "box" | "dot" | "ring" | "diamond" | "line" | "dashed" | "cross";

/** A label names its unit, unless its ticks do. Ticks are evenly spaced, from end to end. */
type LegendEntry =
  | { label: string; swatch: Swatch; colour: string }
  | { label: string; ramp: (share: number) => string; ticks: string[] }
  | {
      label: string;
      sized: "dot" | "line";
      colour?: string;
      steps: { pixels: number; text: string }[];
    };

type Control =
  | { key: string; label: string; initial: boolean }
  | { key: string; label: string; initial: string; choices: [value: string, label: string][] }
  | { label: string; hint: string; press: () => void };

interface View {
  id: string;
  title: string;
  /** One sentence on how to read the view. */
  caption: string;
  /** Whether the picture depends on the time. */
  timed: boolean;
  /** If so, the slider spans the longest run. */
  showsAllRuns?: boolean;
  /** Why there is nothing to show for this subject, if so. */
  missing(scene: Scene): string | undefined;
  /** What can be selected in this view alone, by kind. */
  things?(scene: Scene, run: number): Record<string, Things>;
  /** Called once for each run, when it is first shown in this view. `host` has its size by then. */
  mount(host: HTMLElement, scene: Scene, run: number): Mounted;
}

interface Mounted {
  /** The shell shows these, and keeps their values in `state.options`. */
  controls?: Control[];
  /** Called while shown, when the state or the host's size changes, and never twice at once. */
  draw(state: State): void | Promise<void>;
  /** These two are asked after each `draw`. */
  legend(state: State): LegendEntry[];
  notices?(state: State): string[];
  /** How the figures were found, for whoever asks. */
  method?: string[];
  /** The picture as it stands, with `width`, `height` and no CSS variables. The shell adds the rest. */
  svg(state: State): SVGSVGElement | Promise<SVGSVGElement>;
}
