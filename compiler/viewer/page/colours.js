// Turns samples into pixels.
/** @typedef {import("./server.js").Numbers} Numbers */

/** @type {Record<string, number[][]>} */
const STOPS = {
  grey: [[0, 0, 0], [255, 255, 255]],
  hot: [[0, 0, 0], [220, 30, 0], [255, 210, 0], [255, 255, 255]],
  viridis: [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]],
  "blue-red": [[40, 80, 190], [245, 245, 245], [190, 30, 40]],
};
export const MAPS = Object.keys(STOPS);

/** @param {string} map @param {number} level from 0 to 255 */
function colourAt(map, level) {
  const stops = STOPS[map];
  const place = (level / 255) * (stops.length - 1);
  const below = Math.min(Math.floor(place), stops.length - 2);
  return stops[below].map((part, at) => part + (place - below) * (stops[below + 1][at] - part));
}

/** @param {Uint8ClampedArray} pixels @param {Numbers} samples @param {string} map @param {number} low @param {number} high */
export function paint(pixels, samples, map, low, high) {
  const scale = 255 / (high - low || 1);
  if (map === "colour") {
    const components = samples.length / (pixels.length / 4);
    for (let at = 0, from = 0; at < pixels.length; at += 4, from += components) {
      for (let part = 0; part < 3; part++) pixels[at + part] = (samples[from + part] - low) * scale;
      pixels[at + 3] = 255;
    }
    return;
  }
  const table = new Uint32Array(new Uint8ClampedArray([...Array(256).keys()].flatMap((level) => [...colourAt(map, level), 255])).buffer);
  const words = new Uint32Array(pixels.buffer);
  // NaN finds no colour, and stays clear.
  for (let at = 0; at < words.length; at++) words[at] = table[Math.round(Math.min(255, Math.max(0, (samples[at] - low) * scale)))] ?? 0;
}

/** @param {Uint8ClampedArray} pixels @param {Numbers} labels @param {number} opacity */
export function paintLabels(pixels, labels, opacity) {
  const goldenAngle = 2.399963;
  for (let at = 0; at < labels.length; at++) {
    if (labels[at] === 0) continue;
    for (let part = 0; part < 3; part++)
      pixels[4 * at + part] += opacity * (150 + 105 * Math.cos(goldenAngle * (labels[at] - 1) - part * 2.1) - pixels[4 * at + part]);
    pixels[4 * at + 3] = 255;
  }
}
