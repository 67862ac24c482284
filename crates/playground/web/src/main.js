// Ties the controls to the state, and the state to the engines.

import { Batch, isPending } from "./batch.js";
import { byId } from "./dom.js";
import { Pane, assistance, onEdit, readOnly } from "./editor.js";
import { Engine } from "./engine.js";
import { EXAMPLES, exampleOf, recall, remember } from "./state.js";
import { TABS, drawTab, moodOf } from "./views.js";

/**
 * @typedef {import("./state.js").State} State
 * @typedef {import("./engine.js").Answer} Answer
 */

/** How many milliseconds the typing must pause. */
const PAUSE = 150;
/** For how many a notice stays. */
const NOTICE = 1500;
/** Longer suggestions for a list of processors would make the browser slow. */
const MAX_LISTED = 100;
const CONTROLS = ["target", "mcpu", "mattr", "llvm", "base"];
const MARKS = { "": "", good: "✓", doubtful: "?", bad: "✕", waiting: "…" };

const module = await fetch("gisel.wasm").then(response => response.arrayBuffer()).then(WebAssembly.compile).catch(error => {
  byId("status").textContent = `The engine did not load: ${error.message}`;
  throw error;
});
// The checks of the rules may take seconds. They hold up neither the code nor the editor, and go on while the input changes.
const [ofInput, ofRules] = [0, 1].map(() => new Batch(module, answered));
const helper = new Engine(module);
const INPUT_TASKS = ["choices", "code", "export", "test"];
const CHECKS = ["lint", "verify"];

/** @type {State} */
let state;
/** It runs while the answers are for an earlier state. */
let timer = 0;
/** Whether `markErrors` waits for an answer. */
let isLoading = false;

const rules = new Pane("rules", [onEdit(() => { edited(); markErrors(); }), assistance((task, before) => helper.ask({ task, before, setup: state }))]);
const input = new Pane("input", [onEdit(edited)]);
const table = new Pane("table", [readOnly]);
/** @type {Record<string, Pane>} */
const PANES = { "my.rules": rules, "input.mir": input };

/** @type {(next: State) => void} */
function show(next) {
  // A menu holds the value before it has its choices.
  for (const id of CONTROLS) byId(id).options ? offer(id, [], next[id]) : byId(id).value = next[id];
  state = { ...next, tab: Object.hasOwn(TABS, next.tab) ? next.tab : "code" };
  [rules.text, input.text] = [next.rules, next.input];
  run();
  drawPanel();
}

function edited() {
  state = { ...state, ...Object.fromEntries(CONTROLS.map(id => [id, byId(id).value])), rules: rules.text, input: input.text };
  clearTimeout(timer);
  timer = setTimeout(settle, PAUSE);
  drawTabs();
}

/** The errors of the rules do not wait for the pause. Of edits that come faster than they load, only the last is loaded. */
async function markErrors() {
  if (isLoading) return;
  isLoading = true;
  const setup = { ...state, input: "" };
  const { errors = [] } = await helper.ask({ task: "load", setup });
  isLoading = false;
  if (setup.rules !== state.rules) markErrors();
  else if (!answers().code) rules.mark(errors.filter(it => it.place?.file === "my.rules"));
}

function settle() {
  run();
  remember(state);
}

function run() {
  clearTimeout(timer);
  timer = 0;
  byId("example").value = exampleOf(state);
  ofInput.start(INPUT_TASKS.map(task => ({ task, setup: { ...state, tab: "" } })));
  drawTabs();
  if (ofInput.answers.choices) answered("choices");
}

/** The answers for the present state, by task. @type {() => Record<string, Answer>} */
function answers() {
  const { choices } = ofInput.answers;
  if (timer || !choices) return {};
  return { ...ofInput.answers, ...choices.result ? ofRules.answers : Object.fromEntries(CHECKS.map(task => [task, choices])) };
}

/** @type {(task: string) => void} */
function answered(task) {
  if (timer) return;
  if (task === "choices") checkRules(ofInput.answers.choices.result);
  drawTabs();
  drawMarks();
  const tasks = TABS[state.tab].map(part => part.task);
  // Until the first part has its answer, the last results stay in sight.
  if ((task === "choices" || tasks.includes(task)) && answers()[tasks[0]]) drawPanel();
}

/** @type {(choices?: import("./engine.js").Choices) => void} */
function checkRules(choices) {
  if (!choices) return ofRules.stop();
  drawChoices(choices);
  const setup = { ...state, llvm: `${choices.release ?? state.llvm}`, input: "", tab: "" };
  ofRules.start(["glance", "complete"].flatMap(depth => CHECKS.map(task => ({ task, depth, setup }))));
}

/** @type {(id: string, values: (string | number)[], chosen: string) => void} */
function offer(id, values, chosen) {
  const blank = { llvm: "as needed", base: "the tables" }[id];
  const all = [...new Set([...blank ? [""] : [], ...values.map(String), chosen])];
  if (all.join() !== [...byId(id).options].map(it => it.value).join()) {
    byId(id).replaceChildren(...all.map(value => new Option(value || blank, value)));
  }
  byId(id).value = chosen;
}

/** @type {(choices: import("./engine.js").Choices) => void} */
function drawChoices({ targets, processors, usual, releases, overlays }) {
  offer("target", targets, state.target);
  offer("llvm", releases, state.llvm);
  offer("base", overlays, state.base);
  byId("mcpu").placeholder = usual.join() || "the default";
  // Each suggestion is the list so far, with another last name.
  const listed = state.mcpu.replace(/[^, ]*$/, "");
  const names = listed.length > MAX_LISTED ? [] : processors.flat();
  byId("processors").replaceChildren(...names.map(name => new Option(listed + name)));
}

function drawTabs() {
  const known = answers();
  for (const [name, parts] of Object.entries(TABS)) {
    const className = moodOf(parts, known);
    Object.assign(byId(`tab-${name}`), { ariaSelected: `${name === state.tab}`, tabIndex: name === state.tab ? 0 : -1 });
    Object.assign(byId(`tab-${name}`).lastChild, { className, textContent: MARKS[className] });
  }
  const isBusy = [...INPUT_TASKS, ...CHECKS].some(task => isPending(known[task]));
  const isStopped = Object.values(known).some(answer => answer.stopped);
  const release = known.choices?.result?.release;
  byId("status").textContent = isBusy ? "Working…" : isStopped ? "Stopped" : `Done${release ? `, as LLVM ${release}` : ""}`;
  Object.assign(byId("stop"), { hidden: !isBusy && !isStopped, textContent: isBusy ? "Stop" : "Run again", onclick: isBusy ? stop : run });
  byId("panel").ariaBusy = `${!known[TABS[state.tab][0].task]}`;
  byId("panel").setAttribute("aria-labelledby", `tab-${state.tab}`);
}

function stop() {
  if (timer) settle();
  ofInput.stop();
  ofRules.stop();
}

/** Each column stays scrolled as it was, so that one can watch a line while typing. */
function drawPanel() {
  const panel = byId("panel");
  const columns = () => [...panel.querySelectorAll("article > div")];
  const offsets = panel.className === state.tab ? columns().map(it => it.scrollTop) : [];
  panel.className = state.tab;
  panel.replaceChildren(...drawTab(TABS[state.tab], answers()));
  columns().forEach((column, at) => column.scrollTop = offsets[at] ?? 0);
}

function drawMarks() {
  const { code, lint, verify } = answers();
  const remarks = [code?.errors, lint?.result?.remarks, verify?.result?.remarks].flatMap(it => it ?? []);
  for (const [file, pane] of Object.entries(PANES)) pane.mark(remarks.filter(it => it.place?.file === file));
}

/** @type {(tab: string) => void} */
function chooseTab(tab) {
  state = { ...state, tab };
  remember(state);
  drawTabs();
  drawPanel();
  byId(`tab-${tab}`).focus();
}

/** @type {(place: import("./engine.js").Place) => Promise<void>} */
async function goTo({ file, line }) {
  if (Object.hasOwn(PANES, file)) return PANES[file].goTo(line);
  const { result, errors } = await helper.ask({ task: "file", name: file, setup: state });
  byId("viewer-title").textContent = `${file}, built in`;
  table.text = result ?? errors[0].text;
  byId("viewer").showModal();
  table.goTo(line);
}

/** @type {(next: State) => void} */
function step(next) {
  remember(state);
  remember(next, true);
  show(next);
}

byId("example").append(...Object.keys(EXAMPLES).map(name => new Option(name)));
byId("example").addEventListener("change", () => step(EXAMPLES[byId("example").value]));
byId("target").addEventListener("change", () => step({ ...state, target: byId("target").value, mcpu: "", mattr: "", llvm: "", base: "" }));
for (const id of CONTROLS.slice(1)) byId(id).addEventListener("input", edited);
for (const name of Object.keys(TABS)) byId(`tab-${name}`).addEventListener("click", () => chooseTab(name));
byId("tabs").addEventListener("keydown", (/** @type {KeyboardEvent} */ event) => {
  const [names, at] = [Object.keys(TABS), Object.keys(TABS).indexOf(state.tab)];
  const next = { ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1 }[event.key];
  if (next === undefined || event.altKey) return;
  event.preventDefault();
  chooseTab(names.at(next % names.length));
});
// Only a page from a secure address may use the clipboard.
byId("share").hidden = !navigator.clipboard;
byId("share").addEventListener("click", async () => {
  remember(state);
  byId("share").textContent = await navigator.clipboard.writeText(location.href).then(() => "Copied", () => "Not allowed");
  setTimeout(() => byId("share").textContent = "Copy link", NOTICE);
});
addEventListener("gisel-place", (/** @type {CustomEvent} */ event) => goTo(event.detail));
addEventListener("gisel-input", (/** @type {CustomEvent} */ event) => step({ ...state, input: event.detail, tab: "steps" }));
addEventListener("popstate", () => show(recall()));
show(recall());
