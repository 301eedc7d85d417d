// Plots and tables.
import { load, make, shown } from "./dom.js";
import { cornerOf, countOf, whole } from "./server.js";

const [MOST_ROWS, MOST_COLUMNS] = [500, 40];

/** @returns {View} */
export function plotView() {
  const canvas = make("canvas", { role: "img", ariaLabel: "The values against their index" });
  /** @type {typeof Chart} */
  let chart;
  return {
    parts: [make("div", { className: "stage plot" }, canvas)],
    async show({ from, leaves: [leaf] }) {
      const [values] = await Promise.all([whole(from.number, leaf), load("chart.min.js")]);
      const [rows, lines] = [leaf.shape[0], countOf(leaf.shape.slice(1))];
      Object.assign(Chart.defaults, { color: "#7d8696", borderColor: "#7d869630" });
      const plugins = { legend: { display: lines > 1 }, decimation: { enabled: true } };
      const options = { animation: false, parsing: false, maintainAspectRatio: false, layout: { padding: 10 }, scales: { x: { type: "linear", bounds: "data", ticks: { precision: 0 } } }, plugins };
      chart?.destroy();
      const datasets = Array.from({ length: lines }, (_, line) => ({
        label: `[${line}]`,
        data: Array.from({ length: rows }, (_, x) => ({ x, y: values[x * lines + line] })),
        borderColor: `hsl(${217 + 137 * line} 75% 58%)`,
        borderWidth: 1.5,
        pointRadius: rows < 100 ? 2 : 0,
      }));
      chart = new Chart(canvas, { type: "line", data: { datasets }, options });
    },
    close: () => chart?.destroy(),
  };
}

/** A leaf gives a column for each element after its first axis. @returns {View} */
export function tableView() {
  const stage = make("div", { className: "stage table", tabIndex: 0 });
  const note = make("div", { className: "readout" });
  return {
    parts: [stage, note],
    async show({ from, leaves }) {
      const blocks = await Promise.all(leaves.map(async (leaf) => {
        const [rows, columns] = [Math.min(leaf.shape[0] ?? 1, MOST_ROWS), Math.min(countOf(leaf.shape.slice(1)), MOST_COLUMNS)];
        const name = leaf.role === "lengths" ? "lengths" : leaf.member;
        return { name, rows, columns, cells: await cornerOf(from.number, leaf, rows, columns) };
      }));
      const heads = blocks.map(({ name, columns }) => make("th", { colSpan: columns }, name));
      const rows = Array.from({ length: Math.max(...blocks.map((each) => each.rows)) }, (_, row) =>
        make("tr", {}, make("td", { className: "quiet" }, String(row)), ...blocks.flatMap(({ cells, columns }) =>
          Array.from({ length: columns }, (_, column) => make("td", {}, shown(cells[row * columns + column] ?? ""))))));
      stage.replaceChildren(make("table", {}, make("tr", { hidden: blocks.every((each) => !each.name) }, make("th"), ...heads), ...rows));
      note.hidden = leaves.every((leaf, at) => blocks[at].cells.length === countOf(leaf.shape));
      note.textContent = `At most ${MOST_ROWS} rows and ${MOST_COLUMNS} columns are shown. A download has them all.`;
    },
  };
}
