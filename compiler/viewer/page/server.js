/** @typedef {ArrayLike<number> & Iterable<number>} Numbers */

/** A newer result has replaced the one that was asked for. */
export class Outdated extends Error {}

/** @param {string} path @param {Record<string, string | number>} query @param {BodyInit} [body] */
export async function ask(path, query = {}, body = undefined) {
  const search = new URLSearchParams(Object.entries(query).map(([key, value]) => [key, String(value)]));
  const response = await fetch(`${path}?${search}`, { method: body ? "POST" : "GET", body });
  if (!response.ok) throw new (response.status === 410 ? Outdated : Error)(await response.text());
  return response;
}

/** @param {string[]} words */
export const command = (...words) => ask("command", {}, JSON.stringify(words));

/** @param {number} bits */
function float16(bits) {
  const [exponent, fraction] = [(bits >> 10) & 31, bits & 1023];
  const size = exponent === 31 ? (fraction ? NaN : Infinity) : (exponent ? 1024 + fraction : 2 * fraction) * 2 ** (exponent - 25);
  return bits >> 15 ? -size : size;
}

const ARRAYS = {
  bool: Uint8Array, int8: Int8Array, int16: Int16Array, int32: Int32Array, int64: BigInt64Array,
  uint8: Uint8Array, uint16: Uint16Array, uint32: Uint32Array, uint64: BigUint64Array,
  float16: Uint16Array, bfloat16: Uint16Array, float32: Float32Array, float64: Float64Array,
};

/**
 * `rows` by `columns` runs of `length` scalars, of their own type.
 * @param {number} memory @param {Leaf} leaf
 * @param {{start?: number, length: number, rows?: number, columns?: number, rowStep?: number, columnStep?: number}} part
 */
async function scalarsOf(memory, leaf, { start = 0, length, rows = 1, columns = 1, rowStep = 0, columnStep = 0 }) {
  const Kind = ARRAYS[/** @type {keyof ARRAYS} */ (leaf.scalar)];
  if (rows * columns * length === 0) return new Kind();
  const size = Kind.BYTES_PER_ELEMENT;
  const steps = { length: length * size, rowStep: rowStep * size, columnStep: columnStep * size };
  const array = new Kind(await (await ask("plane", { memory, start: leaf.start + start * size, rows, columns, ...steps })).arrayBuffer());
  if (!(array instanceof Uint16Array) || leaf.scalar === "uint16") return array;
  return leaf.scalar === "float16" ? Float32Array.from(array, float16) : new Float32Array(Uint32Array.from(array, (bits) => bits << 16).buffer);
}

/** @param {Parameters<typeof scalarsOf>} which @returns {Promise<Numbers>} */
export async function plane(...which) {
  const array = await scalarsOf(...which);
  return array instanceof BigInt64Array || array instanceof BigUint64Array ? Float64Array.from(array, Number) : array;
}

/** @param {number[]} shape */
export const countOf = (shape) => shape.reduce((count, extent) => count * extent, 1);

/** @param {number} memory @param {Leaf} leaf */
export const whole = (memory, leaf) => plane(memory, leaf, { length: countOf(leaf.shape) });

/**
 * The first columns of the first rows, with no rounding.
 * @param {number} memory @param {Leaf} leaf @param {number} rows @param {number} length
 * @returns {Promise<(number | bigint | string)[]>}
 */
export async function cornerOf(memory, leaf, rows, length) {
  const rowStep = countOf(leaf.shape.slice(1));
  if (leaf.scalar !== "string")
    return [...(await scalarsOf(memory, leaf, { rows, length, rowStep }))].map((x) => (leaf.scalar === "bool" ? String(Boolean(x)) : x));
  /** @type {string[]} */
  const all = await (await ask("plane", { memory, start: leaf.start, length: leaf.bytes, rows: 1, columns: 1 })).json();
  return all.filter((_, at) => at < rows * rowStep && at % rowStep < length);
}
