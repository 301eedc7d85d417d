// Follows the server's state, and asks for runs.
import { Controls } from "./controls.js";
import { latestOnly } from "./dom.js";
import { itemsOf, pairLabels } from "./items.js";
import { Panels } from "./panels.js";
import { Outdated, ask, command } from "./server.js";

/** A change waits this long for the run before it, so that dragging a slider shows pictures. */
const PATIENCE_MS = 250;

/** @param {string} id */
const part = (id) => /** @type {HTMLInputElement} */ (document.getElementById(id));
const panels = new Panels(part("panels"));
const controls = new Controls(part("controls"), runSoon);

/** @type {State} */
let state = await (await ask("state")).json();
/** What was last asked for. It is done when a later event answers it. */
let asked = { serial: "", after: -1, time: 0, isStopped: true };
/** The steps after which strands pause; -1 for none. */
let pauseAfter = -1;
let [isPlaying, waiting, programNumber, complaint] = [false, 0, -1, ""];
/** @type {Record<"inputs" | "outputs", {number?: number, items: Item[]}>} */
const sides = { inputs: { items: [] }, outputs: { items: [] } };
/** The options of the latest runs, by their serials. @type {Map<string, string[]>} */
const optionsOf = new Map();

const currentRun = () => (state.run && state.run.number >= asked.after && (state.run.serial || asked.serial) === asked.serial ? state.run : undefined);
const isRunning = () => !asked.isStopped && (currentRun()?.event ?? "progress") === "progress";
const isPaused = () => !asked.isStopped && currentRun()?.event === "outputs" && !currentRun()?.isOver;

function run() {
  clearTimeout(waiting);
  [waiting, complaint] = [0, ""];
  if (!state.program || controls.missing().length > 0) return showStatus();
  asked = { serial: crypto.randomUUID(), after: state.version, time: performance.now(), isStopped: false };
  const words = [...state.program.otherWords, ...controls.words()];
  for (const serial of optionsOf.keys()) if (serial !== state.outputs?.serial) optionsOf.delete(serial);
  optionsOf.set(asked.serial, words);
  command("run", asked.serial, String(pauseAfter), ...words);
  showStatus();
}

function runSoon() {
  if (!isRunning()) run();
  else waiting ||= setTimeout(run, asked.time + PATIENCE_MS - performance.now());
}

function step() {
  pauseAfter = isPaused() ? (currentRun()?.steps ?? 0) + 1 : 1;
  if (!isPaused()) return run();
  asked = { ...asked, after: state.version, time: performance.now() };
  command("step", asked.serial, "1");
  showStatus();
}

function statusText() {
  const now = currentRun();
  if (state.isCompiling) return "Compiling…";
  if (state.hasErrors) return "The source has errors";
  if (controls.missing().length > 0) return `Waiting for ${controls.missing().join(", ")}`;
  if (asked.isStopped) return "Stopped";
  if (now?.event === "failed") return "Failed";
  if (!now) return "Running…";
  const time = now.seconds < 1 ? `${Math.ceil(1000 * now.seconds)} ms` : `${now.seconds.toFixed(1)} s`;
  const strands = state.program?.hasStrands ? ` · step ${now.steps} · ${now.active} active, ${now.stable} stable` : "";
  return state.isData ? "" : `${now.event === "progress" ? "Running for" : now.isOver ? "Done in" : "Paused after"} ${time}${strands}`;
}

/** @param {string} id @param {string} text */
function setText(id, text) {
  if (part(id).textContent !== text) part(id).textContent = text;
  part(id).hidden = !text;
}

function showStatus() {
  const now = currentRun();
  setText("status", statusText());
  part("progress").hidden = part("stop").hidden = !isRunning() || !now;
  if (now && now.fraction > 0 && now.fraction < 1) part("progress").value = String(now.fraction);
  else part("progress").removeAttribute("value");
  part("play").textContent = isPlaying ? "Pause" : "Play";
  if (!now && isRunning() && !state.hasErrors) return;
  const faults = [complaint, state.hasErrors ? state.messages : now?.message].filter(Boolean);
  const warnings = [state.messages, ...(state.inputs?.warnings ?? []).map((each) => `warning: ${each}`)].filter(Boolean);
  setText("messages", (faults.length > 0 ? faults : warnings).join("\n"));
  part("messages").classList.toggle("fault", faults.length > 0);
  if (now) setText("printed", now.printed ?? "");
  part("printed").scrollTop = part("printed").scrollHeight;
}

const showPanels = latestOnly(async () => {
  const latest = state;
  for (const side of /** @type {const} */ (["inputs", "outputs"]))
    if (sides[side].number !== latest[side]?.number) sides[side] = { number: latest[side]?.number, items: await itemsOf(latest[side]) };
  const { inputs, outputs } = sides;
  pairLabels([...inputs.items, ...outputs.items]);
  part("inputs-choice").hidden = latest.isData || inputs.items.length === 0;
  await panels.show(outputs.items, latest.isData || part("show-inputs").checked ? inputs.items : []);
  part("panels").dataset.shown = String(outputs.number);
  if (isPlaying && isPaused()) setTimeout(() => isPlaying && isPaused() && step(), 30);
});

function commandLine() {
  /** @param {string} word */
  const quoted = (word) => (/^[\w%+,./:=@-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);
  const shown = /** @type {Run & Ports | undefined} */ (state.outputs);
  const words = (optionsOf.get(shown?.serial ?? "") ?? controls.words()).map((word) => controls.chosen.get(word) ?? word);
  const limit = shown && !shown.isOver && shown.steps > 0 ? ["--limit", String(shown.steps)] : [];
  return ["dslc", "run", state.file, ...state.options, "--", ...words, ...limit, ...panels.outputWords(sides.outputs.items)].map(quoted).join(" ");
}

/** @param {State} before */
function follow(before) {
  if (state.program && state.program.number !== programNumber) {
    programNumber = state.program.number;
    controls.show(state.program.inputs);
    part("controls").hidden = state.isData || state.program.inputs.length === 0;
    part("strands").hidden = !state.program.hasStrands;
    run();
  }
  if (waiting && !isRunning()) run();
  isPlaying &&= isRunning() || isPaused();
  if (before === state || before.outputs?.number !== state.outputs?.number || before.inputs?.number !== state.inputs?.number) showPanels();
  showStatus();
}

document.title = `${state.file} · dslc view`;
part("file").textContent = state.file.replace(/.*\/(?=.)/, "");
part("run").hidden = part("copy").hidden = state.isData;
part("run").onclick = () => (([pauseAfter, isPlaying] = [-1, false]), run());
part("reset").onclick = () => (([pauseAfter, isPlaying] = [0, false]), run());
part("step").onclick = () => ((isPlaying = false), isRunning() || step());
part("play").onclick = () => ((isPlaying = !isPlaying), isPlaying ? step() : showStatus());
part("stop").onclick = () => (([asked.isStopped, isPlaying] = [true, false]), command("stop"), showStatus());
part("show-inputs").oninput = showPanels;
part("copy").onclick = () => navigator.clipboard.writeText((part("copy").title = commandLine()));
addEventListener("unhandledrejection", (event) => {
  if (event.reason instanceof Outdated) return event.preventDefault();
  complaint = event.reason.message;
  showStatus();
});

try {
  for (let before = state; ; [before, state] = [state, await (await ask("state", { after: state.version })).json()]) follow(before);
} catch (error) {
  setText("status", "The viewer has stopped");
  reportError(error);
}
