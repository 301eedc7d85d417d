// One plane of a raster on a canvas, to scale.
import { make } from "./dom.js";

/** @typedef {{axis: number, isFlipped: boolean, ends: string}} Way an axis of the grid, as it runs rightwards or downwards */
/** @typedef {{across: Way, down: Way, through?: number}} Orientation */

/**
 * A volume in a named space is seen from above, from behind and from its right, by its nearest axes.
 * @param {Raster} raster @returns {Orientation[]}
 */
export function orientationsOf({ sizes, axes, space }) {
  /** @param {number} axis */
  const plain = (axis) => ({ axis, isFlipped: false, ends: "" });
  if (sizes.length === 2) return [{ across: plain(0), down: plain(1) }];
  const pairs = [[0, 1, 2], [0, 2, 1], [1, 2, 0]];
  if (!/^[RL][AP][SI]$/.test(space)) return pairs.map(([a, b, through]) => ({ across: plain(a), down: plain(b), through }));
  /** @param {number[]} order */
  const fit = (order) => order.reduce((total, axis, world) => total + Math.abs(axes[axis][world]) / Math.hypot(...axes[axis]), 0);
  const [order] = [...pairs, [1, 0, 2], [2, 0, 1], [2, 1, 0]].sort((a, b) => fit(b) - fit(a));
  /** @param {number} world @param {string} ends */
  const way = (world, ends) => ({ axis: order[world], ends, isFlipped: axes[order[world]][world] > 0 !== (space[world] === ends[1]) });
  return [
    { across: way(0, "LR"), down: way(1, "AP"), through: order[2] },
    { across: way(0, "LR"), down: way(2, "SI"), through: order[1] },
    { across: way(1, "PA"), down: way(2, "SI"), through: order[0] },
  ];
}

export class Slice {
  canvas = make("canvas", { tabIndex: 0 });
  /** A pixel for each sample. */
  picture = make("canvas");
  zoom = 1;
  pan = [0, 0];

  /** @param {Raster} raster @param {Orientation} orientation */
  constructor(raster, orientation) {
    this.raster = raster;
    this.orientation = orientation;
    this.ways = [orientation.across, orientation.down];
    this.canvas.ariaLabel = `${raster.name}: arrows move the cursor, Page Up and Down change the slice, + and - zoom, 0 fits`;
  }

  /** From the grid, where sample i spans i to i + 1, to the canvas. */
  matrix() {
    const { sizes, axes } = this.raster;
    const lengths = sizes.map((size, axis) => size * Math.hypot(...axes[axis]));
    const room = [this.canvas.clientWidth, this.canvas.clientHeight];
    const fit = sizes.length === 3 ? Math.min(...room) / Math.max(...lengths) : Math.min(...room.map((each, at) => each / lengths[at]));
    const [x, y] = this.ways.map(({ axis, isFlipped }) => ((isFlipped ? -1 : 1) * this.zoom * fit * lengths[axis]) / sizes[axis]);
    const [columns, rows] = this.ways.map(({ axis }) => sizes[axis]);
    return new DOMMatrix([x, 0, 0, y, (room[0] - x * columns) / 2 + this.pan[0], (room[1] - y * rows) / 2 + this.pan[1]]);
  }

  /** The sample under the pointer, if there is one. @param {MouseEvent} event @param {number[]} cursor */
  indexAt(event, cursor) {
    const { x, y } = this.matrix().inverse().transformPoint({ x: event.offsetX, y: event.offsetY });
    const index = cursor.with(this.ways[0].axis, Math.floor(x)).with(this.ways[1].axis, Math.floor(y));
    return index.every((each, axis) => each >= 0 && each < this.raster.sizes[axis]) ? index : undefined;
  }

  /** @param {number} factor @param {number[]} about from the middle of the canvas */
  zoomBy(factor, about = [0, 0]) {
    this.zoom *= factor;
    this.pan = this.pan.map((each, at) => about[at] + (each - about[at]) * factor);
  }

  /** @param {number[] | undefined} cursor */
  draw(cursor) {
    const { clientWidth: width, clientHeight: height } = this.canvas;
    Object.assign(this.canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const pen = /** @type {CanvasRenderingContext2D} */ (this.canvas.getContext("2d"));
    const [matrix, screen] = [this.matrix(), new DOMMatrix().scale(devicePixelRatio)];
    pen.setTransform(screen.multiply(matrix));
    pen.imageSmoothingEnabled = Math.abs(matrix.a) < 3;
    if (this.picture.width * this.picture.height > 0) pen.drawImage(this.picture, 0, 0);
    pen.setTransform(screen);
    if (cursor) {
      const { x, y } = matrix.transformPoint({ x: cursor[this.ways[0].axis] + 0.5, y: cursor[this.ways[1].axis] + 0.5 });
      pen.fillStyle = "#6aa5ff90";
      pen.fillRect(0, y, x - 8, 1);
      pen.fillRect(x + 8, y, width - x, 1);
      pen.fillRect(x, 0, 1, y - 8);
      pen.fillRect(x, y + 8, 1, height - y);
    }
    Object.assign(pen, { fillStyle: "#ffd479", font: "600 13px system-ui", textAlign: "center", textBaseline: "middle" });
    const places = [[10, height / 2], [width - 10, height / 2], [width / 2, 11], [width / 2, height - 10]];
    [...(this.ways[0].ends + this.ways[1].ends)].forEach((letter, at) => pen.fillText(letter, places[at][0], places[at][1]));
  }
}
