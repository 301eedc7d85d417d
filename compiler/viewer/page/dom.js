/**
 * Strings among the children stay text.
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @returns {HTMLElementTagNameMap[Tag]}
 * @param {(Node | string)[]} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children);
  return element;
}

/** @param {string} label @param {string[]} choices */
export const menu = (label, choices) => make("select", { ariaLabel: label }, ...choices.map((each) => new Option(each)));

/** @param {number | string | bigint} value */
export const shown = (value) => (typeof value === "number" && !Number.isInteger(value) ? String(+value.toPrecision(6)) : String(value));

/** @type {Map<string, Promise<unknown>>} */
const scripts = new Map();

/** @param {string} src */
export function load(src) {
  if (!scripts.has(src)) scripts.set(src, new Promise((onload) => document.head.append(make("script", { src, onload }))));
  return scripts.get(src);
}

/**
 * Runs one call at a time. Of those that come meanwhile, only the last runs.
 * @param {() => Promise<void>} work
 */
export function latestOnly(work) {
  let [current, isWaiting] = [Promise.resolve(), false];
  const next = () => ((isWaiting = false), work());
  return () => {
    if (!isWaiting) [current, isWaiting] = [current.then(next, next), true];
    return current;
  };
}
