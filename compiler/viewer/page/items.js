// Decides how each port is shown.
import { countOf, whole } from "./server.js";

/** An axis of up to this many elements is taken for components. */
const FEW = 16;

/**
 * @param {Ports} from @param {string} name @param {Leaf} leaf
 * @param {number[]} grid slowest axis first
 * @param {number[]} inner the shape of a sample
 * @param {Leaf[]} geometry the origin and the directions, if it has them
 * @returns {Promise<Raster>}
 */
async function rasterOf(from, name, leaf, grid, inner, geometry = []) {
  const [origin, directions] = await Promise.all(geometry.map((each) => whole(from.number, each)));
  const all = grid.toReversed();
  const components = countOf(inner);
  const steps = all.map((_, axis) => components * countOf(all.slice(0, axis)));
  const sizes = all.slice(0, 3);
  return {
    name, leaf, sizes, steps,
    memory: from.number,
    frames: all.length > 3 ? { count: all[3], step: steps[3] } : { count: components, step: 1 },
    mayBeColour: inner.length === 1 && (components === 3 || components === 4) && all.length <= 3,
    space: origin && sizes.length === 3 ? from.space : "",
    origin: sizes.map((_, row) => origin?.[row] ?? 0),
    axes: sizes.map((_, axis) => sizes.map((_, row) => directions?.[row * all.length + axis] ?? Number(row === axis))),
  };
}

/** @param {Ports} from @param {Port} port @returns {Promise<Item[]>} */
async function itemsOfPort(from, port) {
  /** @type {(kind: Item["kind"], leaves: Leaf[], raster?: Raster) => Item} */
  const item = (kind, leaves, raster) => ({ key: raster?.name ?? port.name, kind, port, from, leaves, raster });
  const items = [];
  const rest = [];
  for (let at = 0; at < port.leaves.length; at++) {
    const [leaf, ...geometry] = port.leaves.slice(at, at + 3);
    const dim = leaf.role === "samples" && geometry[0].shape.length === 1 ? geometry[0].shape[0] : 0;
    const name = leaf.member ? `${port.name}.${leaf.member}` : port.name;
    if (dim >= 2) items.push(item("raster", [leaf], await rasterOf(from, name, leaf, leaf.shape.slice(0, dim), leaf.shape.slice(dim), geometry)));
    else rest.push(leaf);
    if (dim > 0) at += 2;
  }
  if (rest.length === 0) return items;

  const last = rest[rest.length - 1];
  const [rows = 1, ...inner] = last.shape;
  const isVector = inner.length === 1 && (inner[0] === 2 || inner[0] === 3);
  const isList = port.ofStrands || port.type.endsWith("[]") || rows > FEW;
  const isNumbers = rest.length === 1 && last.scalar !== "string";
  const gridRank = last.shape.length - Number(last.shape[last.shape.length - 1] <= 4);
  if (rest.map((each) => each.member).join() === "vertices,triangles") items.push(item("mesh", rest));
  else if (rest.length === 2 && rest[0].role === "lengths" && isVector) items.push(item("paths", rest));
  else if (isNumbers && port.ofStrands && from.grid.length >= 2 && from.grid.length <= 3)
    items.push(item("raster", rest, await rasterOf(from, port.name, last, from.grid, inner)));
  else if (isNumbers && isList && isVector && last.role === "plain") items.push(item("points", rest));
  else if (isNumbers && (isList || last.role === "samples") && rows > 1 && countOf(inner) <= 8) items.push(item("plot", rest));
  else if (isNumbers && gridRank >= 2 && gridRank <= 4 && last.shape[gridRank - 1] > FEW && last.shape[gridRank - 2] > FEW)
    items.push(item("raster", rest, await rasterOf(from, port.name, last, last.shape.slice(0, gridRank), last.shape.slice(gridRank))));
  else items.push(item("table", rest));
  return items;
}

/** @param {Ports | undefined} from */
export const itemsOf = async (from) => (await Promise.all(from?.ports.map((port) => itemsOfPort(from, port)) ?? [])).flat();

/** @param {Raster} raster */
export const isLabels = ({ leaf, frames }) => frames.count === 1 && (leaf.scalar === "bool" || leaf.flatness > 0.6);

/** Puts under each map of labels the first scan on its grid. @param {Item[]} items */
export function pairLabels(items) {
  /** @param {Raster} raster */
  const gridOf = (raster) => String([raster.sizes, ...[raster.origin, ...raster.axes].flat().map(Math.fround)]);
  const scans = items.flatMap(({ raster }) => (raster && !isLabels(raster) && raster.frames.count === 1 ? [raster] : []));
  for (const item of items) {
    const labels = item.raster;
    if (labels && isLabels(labels)) item.under = scans.find((scan) => gridOf(scan) === gridOf(labels));
  }
}
