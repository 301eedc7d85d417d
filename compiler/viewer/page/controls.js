// A control for each input. Its value is the words that follow the option on a command line.
import { make } from "./dom.js";
import { ask, countOf } from "./server.js";

const MOST_SLIDERS = 4;

/** A slider spans a round range about the number, and grows when one beyond it is typed. @param {string} label @param {string} text @param {boolean} isWhole */
function numberRow(label, text, isWhole) {
  const box = make("input", { type: "number", step: isWhole ? "1" : "any", value: text, ariaLabel: label });
  const slider = make("input", { type: "range", ariaLabel: label });
  const fit = () => {
    const value = box.valueAsNumber || 0;
    const size = Math.max(2 * Math.abs(value) || 1, isWhole ? 10 : 0);
    const unit = 10 ** Math.floor(Math.log10(size));
    const most = Math.ceil(size / unit) * unit;
    Object.assign(slider, { min: value < 0 ? -most : 0, max: most, step: isWhole ? 1 : +(unit / 100).toPrecision(1), value });
  };
  fit();
  slider.oninput = () => (box.value = slider.value);
  box.oninput = () => (box.valueAsNumber < +slider.min || box.valueAsNumber > +slider.max ? fit() : (slider.value = box.value));
  return { box, row: make("div", {}, slider, box) };
}

export class Controls {
  /** Those that the user has set. @type {Map<string, string[]>} */
  values = new Map();
  /** The names of chosen files, by the paths of their copies. @type {Map<string, string>} */
  chosen = new Map();
  /** @type {Input[]} */
  inputs = [];

  /** @param {HTMLElement} element @param {() => void} changed */
  constructor(element, changed) {
    this.element = element;
    this.changed = changed;
  }

  /** @param {Input[]} inputs */
  show(inputs) {
    if (JSON.stringify(inputs) === JSON.stringify(this.inputs)) return;
    this.inputs = inputs;
    this.element.replaceChildren(...inputs.map((input) => {
      const help = make("div", { className: "quiet", hidden: !input.help }, input.help);
      return make("fieldset", { name: input.name }, make("legend", { title: input.type }, input.name), help, ...this.rowsOf(input));
    }));
  }

  /** @param {Input} input */
  wordsOf(input) {
    return this.values.get(`${input.type} ${input.name}`) ?? input.words;
  }

  words() {
    return this.inputs.flatMap((input) => (this.wordsOf(input).length > 0 ? [`-${input.name}`, ...this.wordsOf(input)] : []));
  }

  /** @param {Input} input */
  rowsOf(input) {
    /** @param {string[]} words */
    const set = (words) => (this.values.set(`${input.type} ${input.name}`, words), this.changed());
    const given = this.wordsOf(input).join(" ");
    const text = given || input.default;
    if (input.type === "bool") {
      const box = make("input", { type: "checkbox", role: "switch", checked: /^(true|yes|on|1)$/.test(text), ariaLabel: input.name });
      box.oninput = () => set([String(box.checked)]);
      return [make("div", {}, box)];
    }
    const numbers = text.split(/[\s,[\]{}]+/).filter(Boolean);
    const count = input.shape.includes(-1) ? Infinity : countOf(input.shape);
    const isNumbers = /int|float/.test(input.scalar) && !input.takesFile;
    if (isNumbers && count <= MOST_SLIDERS && (!text || (numbers.length === count && numbers.every((each) => Number.isFinite(+each))))) {
      const rows = Array.from({ length: count }, (_, at) =>
        numberRow(count > 1 ? `${input.name}[${at}]` : input.name, numbers[at] ?? "", input.scalar.includes("int")));
      for (const { row } of rows) row.oninput = () => rows.every(({ box }) => box.value) && set(rows.map(({ box }) => box.value));
      return rows.map(({ row }) => row);
    }
    const box = make("input", { type: "text", value: given, placeholder: input.default, ariaLabel: input.name, spellcheck: false });
    box.onchange = () => set(box.value ? [box.value] : []);
    if (!input.takesFile && !(isNumbers && count > MOST_SLIDERS)) return [make("div", {}, box)];
    const chooser = make("input", { type: "file", hidden: true });
    chooser.onchange = async () => {
      for (const file of chooser.files ?? []) {
        const path = await (await ask("upload", { name: file.name }, new Blob([file]))).text();
        this.chosen.set(path, (box.value = file.name));
        set([path]);
      }
    };
    return [make("div", {}, box, make("button", { onclick: () => chooser.click() }, "Choose…"), chooser)];
  }
}
