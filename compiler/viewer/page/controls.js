// A control for each input. Its value is the words that follow the option on a command line.
import { make } from "./dom.js";
import { ask, countOf } from "./server.js";

const MOST_SLIDERS = 4;

/** @param {Input} input */
const isList = (input) => input.type.includes("image_list");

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

/** Has the server keep copies. Headers come before the data that they name. @param {File[]} files @param {boolean} isFolder */
async function upload(files, isFolder) {
  const choice = Date.now();
  const copies = [];
  for (const [number, file] of files.entries()) {
    // Folders within may repeat a name.
    const name = isFolder ? `${number} ${file.name}` : file.name;
    copies.push({ name, path: await (await ask("upload", { choice, name }, new Blob([file]))).text() });
  }
  if (isFolder) return copies.slice(0, 1).map(({ path }) => ({ name: files[0].webkitRelativePath.replace(/\/.*/, ""), path: path.replace(/\/[^/]*$/, "") }));
  /** @param {{name: string}} copy */
  const isHeader = ({ name }) => Number(/\.(nhdr|mhd|hdr)$/i.test(name));
  return copies.sort((a, b) => isHeader(b) - isHeader(a));
}

/** @type {{values: [string, string[]][], chosen: [string, string][]} | null} */
const beforeReload = JSON.parse(sessionStorage.getItem(location.pathname) ?? "null");

export class Controls {
  /** Those that the user has set. */
  values = new Map(beforeReload?.values);
  /** The names of chosen files, by the paths of their copies. */
  chosen = new Map(beforeReload?.chosen);
  /** @type {Input[]} */
  inputs = [];

  /** @param {HTMLElement} element @param {() => void} changed */
  constructor(element, changed) {
    this.element = element;
    this.changed = changed;
    addEventListener("pagehide", () => sessionStorage.setItem(location.pathname, JSON.stringify({ values: [...this.values], chosen: [...this.chosen] })));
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

  /** @param {Input} input */
  textOf(input) {
    return this.wordsOf(input).map((word) => this.chosen.get(word) ?? word).join(isList(input) ? ", " : " ");
  }

  /** The names of the inputs that a run cannot do without. */
  missing() {
    return this.inputs.filter((input) => input.isRequired && this.wordsOf(input).length === 0).map((input) => input.name);
  }

  words() {
    return this.inputs.flatMap((input) => (this.wordsOf(input).length > 0 ? [`-${input.name}`, ...this.wordsOf(input)] : []));
  }

  /** @param {Input} input */
  rowsOf(input) {
    /** @param {string[]} words */
    const set = (words) => (this.values.set(`${input.type} ${input.name}`, words), this.changed());
    const given = this.textOf(input);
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
    box.onchange = () => set((isList(input) ? box.value.split(", ") : [box.value]).filter(Boolean));
    // The end of a path says the most.
    requestAnimationFrame((box.onblur = () => (box.scrollLeft = input.takesFile ? box.scrollWidth : 0)));
    if (!input.takesFile && !(isNumbers && count > MOST_SLIDERS)) return [make("div", {}, box)];
    /** @param {string} label @param {boolean} isFolder */
    const chooserOf = (label, isFolder) => {
      const chooser = make("input", { type: "file", hidden: true, multiple: true, webkitdirectory: isFolder });
      chooser.onchange = async () => {
        const copies = await upload([...(chooser.files ?? [])], isFolder);
        const used = isList(input) ? copies : copies.slice(0, 1);
        for (const { path, name } of used) this.chosen.set(path, name);
        if (used.length > 0) set(used.map(({ path }) => path));
        box.value = this.textOf(input);
        chooser.value = "";
      };
      return [make("button", { onclick: () => chooser.click() }, label), chooser];
    };
    const mayBeDicom = /image<\w+>\([234]\)/.test(input.type);
    return [make("div", {}, box), make("div", {}, ...chooserOf("File…", false), ...(mayBeDicom ? chooserOf("DICOM folder…", true) : []))];
  }
}
