// Where a run's energy went: by term, and by node.

import { SANS, present } from "./dom.js";
import { percent, quantity } from "./format.js";
import { INSET, WIDE, fitted } from "./marks.js";
import { plotlyText } from "./plotly.js";
import { series } from "./theme.js";

const MOST_NODES = 6;
const NAME_WIDTH = 92;
const [ROW, HEAD] = [24, 34];

/** The hungriest, with the chosen one in the last place if it is not among them. @param {Run} run @param {Selected | null} selection */
export function listedKernels({ kernels }, selection) {
  const joules = (/** @type {number} */ index) => present(kernels[index]).energyJoules;
  const listed = [...kernels.keys()].sort((a, b) => joules(b) - joules(a)).slice(0, MOST_NODES);
  if (selection?.kind === "kernel" && !listed.includes(selection.index))
    listed.splice(-1, 1, selection.index);
  return listed;
}

/**
 * A plotly figure whose second trace is the nodes.
 * @param {Run} run @param {Selected | null} selection @param {import("./theme.js").Theme} theme @param {number} width
 */
export function energyCharts(run, selection, theme, width) {
  const { energyTerms, energyJoules } = run.summary;
  const listed = listedKernels(run, selection);
  const charts = [
    { title: "Energy by term", bars: energyTerms, colour: series(theme, 1) },
    {
      title: "Energy of operations, by node",
      bars: listed
        .map((index) => present(run.kernels[index]))
        .map(({ name, energyJoules: joules }) => ({ name, joules })),
      colour: listed.map((index) =>
        selection?.kind === "kernel" && selection.index === index ? theme.accent : theme.faint,
      ),
    },
  ];
  const isStacked = width < WIDE;
  const rows = Math.max(MOST_NODES, energyTerms.length);
  const tall = HEAD + ROW * rows + 8;
  const [height, wide] = isStacked ? [2 * tall, width] : [tall, width / 2];

  const traces = charts.map(({ bars, colour }, index) => ({
    type: "bar",
    orientation: "h",
    xaxis: `x${index + 1}`,
    yaxis: `y${index + 1}`,
    // As shares, since plotly's ranges lose their way among femtojoules.
    x: bars.map(({ joules }) => joules / (Math.max(...bars.map((bar) => bar.joules)) || 1)),
    y: [...bars.keys()],
    width: 0.62,
    text: bars.map(
      ({ joules }) => `${quantity(joules, "J")}  ${percent(joules / (energyJoules || 1))}`,
    ),
    textposition: "outside",
    cliponaxis: false,
    constraintext: "none",
    marker: { color: colour, cornerradius: 3 },
    hoverinfo: "none",
  }));
  const origin = (/** @type {number} */ index) =>
    isStacked ? { left: 0, top: index * tall } : { left: index * wide, top: 0 };
  const axes = charts.flatMap(({ bars }, index) => {
    const { left, top } = origin(index);
    const plain = { fixedrange: true, showgrid: false, zeroline: false };
    const across = {
      ...plain,
      visible: false,
      range: [0, 1],
      domain: [(left + INSET + NAME_WIDTH) / width, (left + wide - 125) / width],
    };
    const down = {
      ...plain,
      anchor: `x${index + 1}`,
      range: [rows - 0.5, -0.5],
      domain: [1 - (top + HEAD + ROW * rows) / height, 1 - (top + HEAD) / height],
      tickvals: [...bars.keys()],
      ticktext: bars.map(({ name }) => plotlyText(fitted(name, NAME_WIDTH - 6, 12))),
      ticklabelstandoff: 6,
    };
    const suffix = index ? index + 1 : "";
    return Object.entries({ [`xaxis${suffix}`]: across, [`yaxis${suffix}`]: down });
  });
  const annotations = charts.map(({ title }, index) => ({
    ...{ text: title, showarrow: false, font: { size: 13, weight: 650 }, borderpad: 0 },
    ...{ xref: "paper", xanchor: "left", x: (origin(index).left + INSET) / width },
    ...{ yref: "paper", yanchor: "top", y: 1 - (origin(index).top + 8) / height },
  }));
  const layout = {
    ...{ width, height, annotations, showlegend: false, dragmode: false, hovermode: "y" },
    margin: { l: 0, r: 0, t: 0, b: 0 },
    paper_bgcolor: theme.surface,
    plot_bgcolor: theme.surface,
    font: { family: SANS, size: 12, color: theme.ink },
    ...Object.fromEntries(axes),
  };
  return { traces, layout };
}
