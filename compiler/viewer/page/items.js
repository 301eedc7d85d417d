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

/** @param {Port} port @param {Leaf} leaf */
const nameOf = (port, leaf) => (leaf.member ? `${port.name}.${leaf.member}` : port.name);

/** Leaves that are shown together, none of them an image's. @param {Ports} from @param {Port} port @param {Leaf[]} leaves @returns {Promise<Item>} */
async function itemOfArrays(from, port, leaves) {
  const last = leaves[leaves.length - 1];
  const key = leaves.length === 1 ? nameOf(port, last) : port.name;
  /** @param {Kind[]} kinds */
  const item = (...kinds) => ({ key, kinds, port, from, leaves });
  /** @param {number[]} grid @param {number[]} sample */
  const picture = async (grid, sample) => ({ ...item("raster", "table"), raster: await rasterOf(from, key, last, grid, sample) });
  const [rows = 1, ...inner] = last.shape;
  const isVector = inner.length === 1 && (inner[0] === 2 || inner[0] === 3);
  const isList = port.ofStrands || port.type.endsWith("[]") || rows > FEW;
  const gridRank = last.shape.length - Number(last.shape[last.shape.length - 1] <= 4);
  if (isMesh(leaves)) return item("mesh");
  if (leaves.length === 2 && leaves[0].role === "lengths" && isVector) return item("paths", "table");
  if (leaves.length > 1 || last.scalar === "string") return item("table");
  if (port.ofStrands && from.grid.length >= 2 && from.grid.length <= 3) return picture(from.grid, inner);
  if (isList && isVector && last.role === "plain") return item("points", "plot", "table");
  if ((isList || last.role === "samples") && rows > 1 && countOf(inner) <= 8) return item("plot", "table");
  if (gridRank >= 2 && gridRank <= 4 && last.shape[gridRank - 1] > FEW && last.shape[gridRank - 2] > FEW)
    return picture(last.shape.slice(0, gridRank), last.shape.slice(gridRank));
  return item("table");
}

/** @param {Leaf[]} leaves */
const isMesh = (leaves) => leaves.map((each) => each.member).join() === "vertices,triangles";

/** A struct's members make one table, unless some are large and their rows do not match. @param {Leaf[]} leaves */
function groupsOf(leaves) {
  const staysWhole = isMesh(leaves) || leaves.some((leaf) => leaf.role === "lengths") || leaves.every((leaf) => leaf.shape[0] === leaves[0].shape[0]);
  const large = staysWhole ? [] : leaves.filter((leaf) => countOf(leaf.shape) > FEW);
  return [...large.map((leaf) => [leaf]), leaves.filter((leaf) => !large.includes(leaf))].filter((group) => group.length > 0);
}

/** @param {Ports} from @param {Port} port */
async function itemsOfPort(from, port) {
  /** @type {Item[]} */
  const images = [];
  const rest = [];
  for (let at = 0; at < port.leaves.length; at++) {
    const [leaf, ...geometry] = port.leaves.slice(at, at + 3);
    const dim = leaf.role === "samples" && geometry[0].shape.length === 1 ? geometry[0].shape[0] : 0;
    const key = nameOf(port, leaf);
    if (dim >= 2) images.push({ key, kinds: ["raster"], port, from, leaves: [leaf], raster: await rasterOf(from, key, leaf, leaf.shape.slice(0, dim), leaf.shape.slice(dim), geometry) });
    else rest.push(leaf);
    if (dim > 0) at += 2;
  }
  return [...images, ...(await Promise.all(groupsOf(rest).map((leaves) => itemOfArrays(from, port, leaves))))];
}

/** @param {Ports | undefined} from */
export const itemsOf = async (from) => (await Promise.all(from?.ports.map((port) => itemsOfPort(from, port)) ?? [])).flat();

/** @param {Raster} raster */
export const isLabels = ({ leaf, frames }) => frames.count === 1 && (leaf.scalar === "bool" || leaf.flatness > 0.6);

/** Puts under each map of labels the first scan on its grid that is not blank. @param {Item[]} items */
export function pairLabels(items) {
  /** @param {Raster} raster */
  const gridOf = (raster) => String([raster.sizes, ...[raster.origin, ...raster.axes].flat().map(Math.fround)]);
  const scans = items.flatMap(({ raster }) => (raster && !isLabels(raster) && raster.frames.count === 1 && raster.leaf.least < raster.leaf.greatest ? [raster] : []));
  for (const item of items) {
    const labels = item.raster;
    if (labels && isLabels(labels)) item.under = scans.find((scan) => gridOf(scan) === gridOf(labels));
  }
}
