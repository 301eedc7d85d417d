// A picture, or the three linked slices of a volume.
import { MAPS, paint, paintLabels } from "./colours.js";
import { latestOnly, make, menu, shown } from "./dom.js";
import { isLabels } from "./items.js";
import { plane } from "./server.js";
import { Slice, orientationsOf } from "./slice.js";

/** @implements {View} */
export class RasterView {
  /** @type {Slice[]} */
  slices = [];
  /** @type {number[]} */
  cursor = [];
  /** @type {number[] | undefined} */
  pointer;
  /** @type {Map<Slice, {key: string, planes: import("./server.js").Numbers[]}>} */
  loaded = new Map();
  hasOwnWindow = false;
  hasOwnMap = false;
  usedKeys = false;

  map = menu("Colour map", []);
  width = make("input", { type: "number", step: "any" });
  level = make("input", { type: "number", step: "any" });
  frame = make("input", { type: "range", value: "0" });
  opacity = make("input", { type: "range", max: "1", step: "0.05", value: "0.5" });
  windowLabels = [make("label", {}, "Window", this.width), make("label", {}, "Level", this.level)];
  frameLabel = make("label", {}, "Frame", this.frame);
  opacityLabel = make("label", {}, "Opacity", this.opacity);
  stage = make("div", { className: "stage slices" });
  readout = make("div", { className: "readout" });
  parts = [
    make("div", { className: "bar" }, this.map, ...this.windowLabels, this.frameLabel, this.opacityLabel),
    this.stage,
    this.readout,
  ];
  refresh = latestOnly(() => this.render());
  observer = new ResizeObserver(() => {
    this.stage.classList.toggle("tall", this.stage.clientWidth < 1.5 * this.stage.clientHeight);
    this.draw();
  });

  /** @param {Item} item */
  constructor(item) {
    this.item = item;
    this.parts[0].oninput = ({ target }) => {
      this.hasOwnMap ||= target === this.map;
      if (target === this.width || target === this.level) this.hasOwnWindow = Boolean(this.width.value && this.level.value);
      else this.fitWindow();
      this.refresh();
    };
    this.observer.observe(this.stage);
  }

  get raster() {
    return /** @type {Raster} */ (this.item.raster);
  }

  /** The rasters that are painted, from the bottom up. */
  get layers() {
    return this.map.value === "labels" && this.item.under ? [this.item.under, this.raster] : [this.raster];
  }

  close() {
    this.observer.disconnect();
  }

  /** @param {Item} item */
  show(item) {
    const old = this.raster;
    this.item = item;
    const { raster } = this;
    if (this.slices.length === 0 || String([old.sizes, old.axes, old.space]) !== String([raster.sizes, raster.axes, raster.space])) {
      this.cursor = raster.sizes.map((size) => size >> 1);
      this.pointer = undefined;
      this.loaded.clear();
      this.slices = orientationsOf(raster).map((each) => this.listenTo(new Slice(raster, each)));
      this.stage.replaceChildren(...this.slices.map(({ canvas }) => make("div", {}, canvas)));
      this.stage.classList.toggle("volume", this.slices.length > 1);
    }
    const isColour = raster.mayBeColour && !item.port.type.startsWith("spatial");
    const maps = [...(raster.mayBeColour ? ["colour"] : []), ...MAPS, ...(raster.leaf.scalar.includes("float") ? [] : ["labels"])];
    const map = this.hasOwnMap && maps.includes(this.map.value) ? this.map.value : isLabels(raster) ? "labels" : isColour ? "colour" : "grey";
    if (String([...this.map.options].map((each) => each.value)) !== String(maps)) this.map.replaceChildren(...maps.map((each) => new Option(each)));
    this.map.value = map;
    this.frame.max = String(raster.frames.count - 1);
    this.fitWindow();
    return this.refresh();
  }

  fitWindow() {
    if (this.hasOwnWindow) return;
    const { least, greatest, bright, scalar } = this.layers[0].leaf;
    // Pictures look as their PNGs do. In a volume, a few bright samples would dim every slice.
    const isFraction = scalar.includes("float") && least >= -1 && greatest <= 2;
    const greys = [least, this.slices.length > 1 ? bright : greatest];
    const [low, high] = this.map.value !== "colour" ? greys : isFraction ? [0, 1] : scalar === "uint8" ? [0, 255] : [least, greatest];
    const width = high - low || 1;
    const unit = 10 ** (Math.floor(Math.log10(width)) - 3);
    [this.width.value, this.level.value] = [width, (high + low) / 2].map((each) => String(+(Math.round(each / unit) * unit).toPrecision(15)));
  }

  /** @param {Raster} raster @param {Slice} slice */
  partOf({ sizes, steps, frames }, { orientation: { across, down, through } }) {
    const isColour = this.map.value === "colour";
    const frame = isColour || frames.count === 1 ? 0 : this.frame.valueAsNumber;
    return {
      start: frame * frames.step + (through === undefined ? 0 : this.cursor[through] * steps[through]),
      length: isColour ? frames.count : 1,
      rows: sizes[down.axis], rowStep: steps[down.axis], columns: sizes[across.axis], columnStep: steps[across.axis],
    };
  }

  async render() {
    const { layers, map: { value: map } } = this;
    this.frameLabel.hidden = map === "colour" || this.raster.frames.count < 2;
    this.opacityLabel.hidden = layers.length < 2;
    for (const label of this.windowLabels) label.hidden = map === "labels" && layers.length < 2;
    const [half, level] = [this.width.valueAsNumber / 2, this.level.valueAsNumber];
    await Promise.all(this.slices.map(async (slice) => {
      const parts = layers.map((each) => this.partOf(each, slice));
      const key = JSON.stringify([layers.map((each) => each.memory), parts]);
      const look = String([key, map, half, level, this.opacity.value]);
      let held = this.loaded.get(slice);
      if (held?.key !== key) held = { key, planes: await Promise.all(layers.map((each, at) => plane(each.memory, each.leaf, parts[at]))) };
      this.loaded.set(slice, held);
      if (slice.picture.title === look || held.planes[0].length === 0) return;
      const image = new ImageData(parts[0].columns, parts[0].rows);
      if (map !== "labels" || layers.length > 1) paint(image.data, held.planes[0], map === "labels" ? "grey" : map, level - half, level + half);
      if (map === "labels") paintLabels(image.data, held.planes[layers.length - 1], layers.length > 1 ? this.opacity.valueAsNumber : 1);
      Object.assign(slice.picture, { width: image.width, height: image.height, title: look }).getContext("2d")?.putImageData(image, 0, 0);
    }));
    this.draw();
  }

  draw() {
    for (const slice of this.slices) slice.draw(this.slices.length > 1 || this.usedKeys ? this.cursor : undefined);
    this.describe();
  }

  describe() {
    const index = this.pointer ?? this.cursor;
    const slice = this.slices.find(({ orientation: { through } }) => through === undefined || index[through] === this.cursor[through]);
    const held = slice && this.loaded.get(slice);
    if (!held) return;
    const { sizes, origin, axes, space } = this.raster;
    const [across, down] = slice.ways.map(({ axis }) => axis);
    const values = held.planes.toReversed().map((samples) => {
      const count = samples.length / (sizes[across] * sizes[down]);
      return Array.from({ length: count }, (_, part) => shown(samples[(index[down] * sizes[across] + index[across]) * count + part])).join(", ");
    });
    const world = origin.map((start, row) => shown(+index.reduce((total, each, axis) => total + each * axes[axis][row], start).toPrecision(7)));
    const frame = this.frameLabel.hidden ? "" : `    frame ${this.frame.value}`;
    this.readout.textContent = `${values.join(" over ")}    at ${world.join(", ")}${space && ` ${space}`}    index ${index.join(", ")}${frame}`;
  }

  /** @param {number | undefined} axis @param {number} by */
  move(axis, by) {
    if (axis === undefined) return;
    this.cursor = this.cursor.with(axis, Math.min(this.raster.sizes[axis] - 1, Math.max(0, this.cursor[axis] + by)));
    this.pointer &&= this.pointer.with(axis, this.cursor[axis]);
  }

  /** @param {Slice} slice */
  listenTo(slice) {
    const { canvas, orientation: { across, down, through } } = slice;
    canvas.onpointerdown = canvas.onpointermove = (event) => {
      if (event.type === "pointerdown") canvas.setPointerCapture(event.pointerId);
      this.pointer = slice.indexAt(event, this.cursor);
      if (!event.buttons) return this.describe();
      if (through === undefined || event.shiftKey) slice.pan = [slice.pan[0] + event.movementX, slice.pan[1] + event.movementY];
      else this.cursor = this.pointer ?? this.cursor;
      this.refresh();
    };
    canvas.onpointerleave = () => ((this.pointer = undefined), this.describe());
    canvas.onwheel = (event) => {
      event.preventDefault();
      if (through !== undefined && !event.ctrlKey) this.move(through, -Math.sign(event.deltaY));
      else slice.zoomBy(1.2 ** -Math.sign(event.deltaY), [event.offsetX - canvas.clientWidth / 2, event.offsetY - canvas.clientHeight / 2]);
      this.refresh();
    };
    /** @param {import("./slice.js").Way} way @param {number} by */
    const along = (way, by) => () => this.move(way.axis, way.isFlipped ? -by : by);
    /** @type {Record<string, () => unknown>} */
    const keys = {
      ArrowLeft: along(across, -1), ArrowRight: along(across, 1), ArrowUp: along(down, -1), ArrowDown: along(down, 1),
      PageUp: () => this.move(through, 1), PageDown: () => this.move(through, -1),
      "+": () => slice.zoomBy(1.2), "-": () => slice.zoomBy(1 / 1.2), 0: () => Object.assign(slice, { zoom: 1, pan: [0, 0] }),
    };
    canvas.onkeydown = (event) => {
      if (!(event.key in keys) || event.ctrlKey) return;
      event.preventDefault();
      [this.pointer, this.usedKeys] = [undefined, true];
      keys[event.key]();
      this.refresh();
    };
    return slice;
  }
}
