// Calls a model that was compiled to WebAssembly: node run.mjs model.wasm 1 2 3 4
import { readFileSync } from "node:fs";

const [path, ...row] = process.argv.slice(2);
const { instance } = await WebAssembly.instantiate(readFileSync(path));
const { memory, score, __heap_base: free } = instance.exports;
memory.grow(1);
const numbers = new Float64Array(memory.buffer, free.value);
numbers.set(row.map(Number));
score(free.value, free.value + 8 * row.length);
const chances = [...numbers.subarray(row.length, row.length + 3)];
console.log("class probabilities:", ...chances.map((p) => p.toFixed(2)));
