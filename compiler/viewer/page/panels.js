// A panel for each item. It lasts from run to run, so that its view stays.
import { make, menu } from "./dom.js";
import { plotView, tableView } from "./figures.js";
import { RasterView } from "./raster.js";
import { sceneView } from "./scene.js";
import { ask, countOf } from "./server.js";

/** @type {Record<Kind, (item: Item) => View>} */
const VIEWS = { raster: (item) => new RasterView(item), mesh: sceneView, points: sceneView, paths: sceneView, plot: plotView, table: tableView };

/** @param {Item} item */
function endingsOf({ kinds: [kind], port, raster, leaves }) {
  if (port.leaves[0].role === "lengths") return ["-data.nrrd", "-len.nrrd"];
  if (kind === "mesh") return [".stl", ".obj", ".ply", ".npz"];
  if (leaves[0].member) return raster || leaves.length < port.leaves.length ? [".npz"] : [".csv", ".npz"];
  if (!raster) return [".csv", ".npy", ".nrrd"];
  return raster.sizes.length === 2 ? [".png", ".nrrd", ".tif", ".npy"] : [".nii.gz", ".nrrd", ".tif", ".npy"];
}

/** @param {Item} item */
function sizeOf({ kinds: [kind], raster, leaves }) {
  const [first, last] = [leaves[0].shape, leaves[leaves.length - 1].shape];
  if (raster) return raster.sizes.join(" × ");
  if (kind === "paths") return `${countOf(first)} paths of ${last[0]} points in all`;
  return kind === "mesh" ? `${last[0]} triangles` : leaves.length === 1 ? last.join(" × ") : "";
}

class Panel {
  about = make("span", { className: "quiet" });

  /** @param {Item} item @param {boolean} isOutput */
  constructor(item, isOutput) {
    this.item = item;
    this.view = VIEWS[item.kinds[0]](item);
    this.ending = menu("Format", endingsOf(item));
    const kind = make("select", { ariaLabel: "Show as", hidden: item.kinds.length < 2 }, ...item.kinds.map((each) => new Option(each === "raster" ? "picture" : each, each)));
    const download = isOutput ? [this.ending, make("button", { onclick: () => this.download() }, "Download")] : [];
    const head = make("div", { className: "bar head" }, make("h2", {}, item.key), this.about, kind, ...download);
    this.element = make("section", { ariaLabel: item.key }, head, ...this.view.parts);
    kind.onchange = () => {
      this.view.close?.();
      for (const part of this.view.parts) part.remove();
      this.view = VIEWS[/** @type {Kind} */ (kind.value)](this.item);
      this.element.append(...this.view.parts);
      this.view.show(this.item);
    };
  }

  /** @param {Item} item */
  show(item) {
    this.item = item;
    this.about.textContent = this.about.title = [sizeOf(item), item.leaves.length === 1 && item.leaves[0].scalar, item.port.help].filter(Boolean).join(" · ");
    return this.view.show(item);
  }

  async download() {
    const { port, from } = this.item;
    const response = await ask(`output${this.ending.value}`, { output: port.name, serial: from.serial });
    const href = URL.createObjectURL(await response.blob());
    make("a", { href, download: port.name + this.ending.value }).click();
    URL.revokeObjectURL(href);
  }
}

export class Panels {
  /** @type {Map<string, Panel>} */
  panels = new Map();

  /** @param {HTMLElement} element */
  constructor(element) {
    this.element = element;
  }

  /** @param {Item[]} outputs @param {Item[]} inputs */
  async show(outputs, inputs) {
    const old = this.panels;
    this.panels = new Map();
    const items = [...outputs, ...inputs];
    for (const item of items) {
      const key = String([item.key, item.kinds, outputs.includes(item), endingsOf(item)]);
      this.panels.set(key, old.get(key) ?? new Panel(item, outputs.includes(item)));
    }
    for (const [key, panel] of old) if (!this.panels.has(key)) panel.view.close?.();
    const panels = [...this.panels.values()];
    if (String([...old.keys()]) !== String([...this.panels.keys()])) this.element.replaceChildren(...panels.map((each) => each.element));
    await Promise.all(panels.map((panel, at) => panel.show(items[at])));
  }

  /** The options that write each output in its chosen format. @param {Item[]} outputs */
  outputWords(outputs) {
    const chosen = [...this.panels.values()].filter(({ item }) => outputs.includes(item));
    const files = new Map(chosen.map(({ item: { port }, ending }) => [port.name, port.name + ending.value.replace(/^-.*/, "")]));
    return [...files].flatMap(([name, file]) => (files.size === 1 ? ["--output", file] : [`--output-${name}`, file]));
  }
}
