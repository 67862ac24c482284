// Draws the data that sheet.rs describes. Text from rule files reaches the page only as text nodes.
// The address holds the whole view: `remember` writes it there, and `show` draws what it says.

/**
 * @typedef {{ action: string, count: number | null, code: number }} Outcome
 * @typedef {{ query: string, outcomes: number[], classes: number[], telling?: string }} Form
 * @typedef {{ depth: number, times: number, query: string, action: string, answer: string, rule: number, fails: boolean }} Link
 * @typedef {{ rules: string[], chains: Link[][], codes: string[] }} Details
 * @typedef {{ name: string, summary: string, details: string, cells: Record<string, Form[]>, outcomes: Outcome[],
 *             unpacked?: Promise<Details> }} Row
 * @typedef {{ row: Row, type: string, form: number }} Place
 * @typedef {{ text: string, className: string, words: string }} Look
 * @typedef {"breaks" | "worse" | "mends" | "better" | "other" | "same"} Change
 */

/** @type {Record<string, string>} */
const ACTIONS = {
  legal: "L", widenScalar: "W", narrowScalar: "N", fewerElements: "F", moreElements: "M", bitcast: "B",
  lower: "Lo", libcall: "Li", custom: "C", combined: "A",
};
const FAILS = "✕";
const COST_LIMITS = [1, 4, 16, 64, 256, Infinity];
/** Each with its mark and its meaning. Of a cell's forms, the one whose change comes first here is shown. */
const CHANGES = {
  breaks: ["!", "newly fails"], worse: ["▲", "longer"], mends: ["✓", "no longer fails"], better: ["▼", "shorter"],
  other: ["~", "differs otherwise"], same: ["=", "the same"],
};
/** @type {Record<string, RegExp>} */
const TYPE_SETS = {
  common: /^(<(2|3|4|8|16) x )?(s|i|b?f)(16|32|64)>?$/, scalars: /^(s|i|b?f)\d/, vectors: /^</, pointers: /p\d/, all: /^/,
};
/** The ids of the controls, which are also their names in the address. */
const CONTROLS = ["subtarget", "baseline", "measure", "types", "filter", "only"];
const PANEL_STEP = 40;

/** @type {(id: string) => any} */
const byId = id => document.getElementById(id);
/** @type {{ title: string, subtargets: string[], overlaid: boolean, frame: string, types: string[], opcodes: Row[] }} */
const report = JSON.parse(byId("data").textContent);
/** What each `td` of the matrix stands for. @type {WeakMap<Element, Place>} */
const places = new WeakMap();
/** Its cell and the panel both show its form. @type {Place | null} */
let chosen = null;
/** The names in "Only types", without blanks and brackets. @type {string[]} */
let wanted = [];

/** @type {(tag: string, properties?: object, ...children: (Node | string)[]) => HTMLElement} */
function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

/** @type {(base64: string) => Promise<any>} */
async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), character => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** Undoes the relative numbering of registers. @type {(code: string) => string} */
function decode(code) {
  let count = 0;
  return code.replace(/%(\d+)/g, (_, back) => `%${back === "0" ? count++ : count - back}`);
}

/** @type {(count: number | null, noun: string) => string} */
const counted = (count, noun) => `${count} ${noun}${count === 1 ? "" : "s"}`;

/** The places of the chosen subtarget and of the baseline, which is -1 if there is none. @type {() => number[]} */
const compared = () => ["subtarget", "baseline"].map(id => report.subtargets.indexOf(byId(id).value));

// The address

/** The view of an address that says nothing. With overlays, it is the first processor that they change. */
function startingView() {
  const view = { subtarget: report.subtargets[0], baseline: "", measure: "action", types: "common", filter: "", only: "" };
  if (!report.overlaid) return view;
  const differs = (/** @type {number} */ at) => report.opcodes.some(row =>
    Object.values(row.cells).flat().some(form => change(row, form, at, at - 1) !== "same"));
  const at = Math.max(1, report.subtargets.findIndex((_, at) => at % 2 === 1 && differs(at)));
  return { ...view, subtarget: report.subtargets[at], baseline: report.subtargets[at - 1], types: "all" };
}

/** Puts the controls and the chosen cell into the address. @type {(replaces: boolean) => void} */
function remember(replaces) {
  const view = new URLSearchParams(CONTROLS.filter(id => byId(id).value !== start[id]).map(id => [id, byId(id).value]));
  if (chosen) view.set("query", chosen.row.cells[chosen.type][chosen.form].query);
  if (`#${view}` !== (location.hash || "#")) history[replaces ? "replaceState" : "pushState"](null, "", `#${view}`);
}

/** Draws the view that the address describes. */
function show() {
  const view = new URLSearchParams(location.hash.slice(1));
  for (const id of CONTROLS) {
    byId(id).value = view.get(id) ?? start[id];
    if (byId(id).selectedIndex === -1) byId(id).value = start[id];
  }
  const query = view.get("query") ?? "";
  const row = report.opcodes.find(row => row.name === query.split(" ")[0]);
  const found = Object.entries(row?.cells ?? {}).map(([type, forms]) => ({ row, type, form: forms.findIndex(form => form.query === query) }));
  chosen = found.find(place => place.form >= 0) ?? null;
  readWanted();
  drawMatrix();
  drawDetails();
  byId("matrix").querySelector("[aria-selected=true]")?.scrollIntoView({ block: "nearest", inline: "nearest" });
}

// The matrix

/** @type {(row: Row, form: Form, subtarget: number) => Outcome} */
const outcome = (row, form, subtarget) => row.outcomes[form.outcomes[subtarget]];

/** @type {(row: Row, form: Form, subtarget: number, baseline: number) => Change} */
function change(row, form, subtarget, baseline) {
  if (form.classes[subtarget] === form.classes[baseline]) return "same";
  const [after, before] = [subtarget, baseline].map(at => outcome(row, form, at).count);
  if (after === before) return "other";
  return after === null ? "breaks" : before === null ? "mends" : after > before ? "worse" : "better";
}

/** @type {(outcome: Outcome) => Look} */
function look({ action, count }) {
  if (count === null) return { text: FAILS, className: "fails", words: "cannot be legalized" };
  const words = `${action}, ${counted(count, "instruction")}`;
  if (byId("measure").value === "action") return { text: ACTIONS[action], className: action, words };
  return { text: `${count}`, className: `cost${COST_LIMITS.findIndex(limit => count <= limit)}`, words };
}

/** Whether "Only types" names `type` or its element. @type {(type: string) => boolean} */
const isWanted = type => [type.replace(/[<> ]/g, ""), type.replace(/<\d+ x |>/g, "")].some(name => wanted.includes(name));

/** The forms of a cell that have a wanted type, at any index or in memory. @type {(row: Row, type: string) => Form[]} */
function wantedForms(row, type) {
  const forms = row.cells[type] ?? [];
  return wanted.length ? forms.filter(form => form.query.match(/<.*?>|\b[a-z]+\d+\b/g)?.some(isWanted)) : forms;
}

/** The usual form or, when subtargets are compared, the one whose change matters most. @type {(row: Row, type: string) => number} */
function leadingForm(row, type) {
  const [[subtarget, baseline], forms] = [compared(), wantedForms(row, type)];
  const ranks = forms.map(form => baseline < 0 ? 0 : Object.keys(CHANGES).indexOf(change(row, form, subtarget, baseline)));
  return row.cells[type].indexOf(forms[ranks.indexOf(Math.min(...ranks))]);
}

/** @type {(row: Row, form: Form) => Look} */
function formLook(row, form) {
  const [subtarget, baseline] = compared();
  const after = look(outcome(row, form, subtarget));
  if (baseline < 0) return after;
  const [kind, before] = [change(row, form, subtarget, baseline), look(outcome(row, form, baseline))];
  const [mark, meaning] = CHANGES[kind];
  if (kind === "same") return { text: mark, className: kind, words: meaning };
  return { text: `${before.text}→${after.text} ${mark}`, className: kind, words: `${meaning}, from ${before.words} to ${after.words}` };
}

/** @type {(row: Row, type: string) => HTMLElement} */
function drawCell(row, type) {
  const forms = wantedForms(row, type);
  if (!forms.length) return element("td");
  const isChosen = chosen?.row === row && chosen.type === type;
  const form = isChosen ? chosen.form : leadingForm(row, type);
  const { text, className, words } = formLook(row, row.cells[type][form]);
  const failing = forms.filter(form => outcome(row, form, compared()[0]).count === null).length;
  const others = row.cells[type].length > 1 ? `; this is ${row.cells[type][form].query}; of ${counted(forms.length, "form")}, ${failing} fail` : "";
  const title = `${row.name} ${type}: ${words}${others}`;
  const cell = element("td", { className, title, ariaLabel: title, ariaSelected: `${isChosen}`, tabIndex: -1 }, text);
  const isPartly = failing > 0 && failing < forms.length;
  if (forms.length > 1) cell.append(element("small", { className: isPartly ? "partly" : "" }, `${isPartly ? `${failing}${FAILS}/` : ""}${forms.length}`));
  places.set(cell, { row, type, form });
  return cell;
}

/** Draws anew the cell that is marked as chosen, and `next`. @type {(next?: Element) => void} */
function redrawChoice(next) {
  for (const cell of new Set([byId("matrix").querySelector("[aria-selected=true]"), next])) {
    const place = places.get(cell);
    if (place) cell.replaceWith(Object.assign(drawCell(place.row, place.type), { tabIndex: cell.getAttribute("tabindex") }));
  }
}

/** The types that the controls ask for, of which `rows` have something to show. @type {(rows: Row[]) => string[]} */
function columns(rows) {
  const present = report.types.filter(type => rows.some(row => isShown(row, type)));
  if (wanted.length) return [...present.filter(isWanted), ...present.filter(type => !isWanted(type))];
  const inSet = present.filter(type => TYPE_SETS[byId("types").value].test(type));
  // An opcode that was searched for is not hidden because it has no common type.
  const lacking = byId("filter").value.trim() && byId("types").value === "common"
    ? rows.filter(row => !inSet.some(type => isShown(row, type))) : [];
  return present.filter(type => inSet.includes(type) || lacking.some(row => isShown(row, type)));
}

/** @type {(row: Row, type: string) => boolean} */
function isShown(row, type) {
  const [subtarget, baseline] = compared();
  return wantedForms(row, type).some(form => baseline < 0 || change(row, form, subtarget, baseline) !== "same");
}

function readWanted() {
  wanted = byId("only").value.toLowerCase().replace(/\s*x\s*/g, "x").split(/[\s,<>]+/).filter(Boolean);
}

function drawMatrix() {
  const words = byId("filter").value.toUpperCase().split(/[\s,]+/).filter(Boolean);
  const named = report.opcodes.filter(row => !words.length || words.some(word => row.name.toUpperCase().includes(word)));
  const types = columns(named);
  const rows = named.filter(row => types.some(type => isShown(row, type)));
  const [subtarget, baseline] = compared();
  const differing = (/** @type {Row} */ row) =>
    types.flatMap(type => wantedForms(row, type)).filter(form => change(row, form, subtarget, baseline) !== "same");
  const title = (/** @type {Row} */ row) => baseline < 0 ? row.name : `${row.name}: ${counted(differing(row).length, "differing form")}`;
  const line = (/** @type {Row} */ row) =>
    element("tr", {}, element("th", { scope: "row", title: title(row) }, row.name), ...types.map(type => drawCell(row, type)));
  const heading = (/** @type {string} */ type) =>
    element("th", { scope: "col", ariaLabel: type }, type.replace(/<(\d+) x (.*)>/, "$1 ×\n$2"));
  byId("matrix").replaceChildren(
    element("thead", {}, element("tr", {}, ...["Opcode", ...types].map(heading))),
    element("tbody", {}, ...rows.map(line)));
  const entry = byId("matrix").querySelector("[aria-selected=true]") ?? byId("matrix").querySelector("td[tabindex]");
  if (entry) entry.tabIndex = 0;
  const what = baseline < 0 ? "shown at these types" : `differ at these types, in ${counted(rows.flatMap(differing).length, "form")}`;
  byId("status").textContent = `${rows.length} of ${report.opcodes.length} opcodes ${what}; frame: ${report.frame}`;
  drawLegend();
}

function drawLegend() {
  const range = (/** @type {number} */ limit, /** @type {number} */ i) => limit === Infinity ? `over ${COST_LIMITS[i - 1]}` : `up to ${limit}`;
  const entries = byId("measure").value === "action"
    ? Object.entries(ACTIONS).map(([action, letter]) => [action, letter, action])
    : COST_LIMITS.map((limit, i) => [`cost${i}`, "n", range(limit, i)]);
  entries.push(["fails", FAILS, "fails"]);
  // In a comparison the colours stand for the changes alone.
  const changes = Object.entries(CHANGES).map(([kind, [mark, meaning]]) => [kind, mark, meaning]);
  const shown = compared()[1] < 0 ? entries : [...changes, ...entries.filter(it => it[1] !== "n").map(([, ...rest]) => ["", ...rest])];
  const entry = (/** @type {string} */ tag) => (/** @type {string[]} */ [className, text, words]) =>
    element("li", {}, element(tag, { className }, text), ` ${words}`);
  const counts = [["", "3", "forms"], ["partly", `1${FAILS}/3`, "one of them fails"]];
  byId("legend").replaceChildren(...shown.map(entry("b")), ...counts.map(entry("small")));
}

/** @type {(cell: HTMLElement) => void} */
function focusCell(cell) {
  byId("matrix").querySelector("[tabindex='0']").tabIndex = -1;
  cell.tabIndex = 0;
  cell.focus();
}

/** @type {(event: KeyboardEvent) => void} */
function onKey(event) {
  const cell = /** @type {any} */ (event.target);
  if (!places.has(cell) || event.altKey || event.ctrlKey || event.metaKey) return;
  const filled = (/** @type {any} */ row) => [...row?.cells ?? []].filter(it => places.has(it));
  // The next row may have nothing in this column.
  const distance = (/** @type {any} */ other) => Math.abs(other.cellIndex - cell.cellIndex);
  const nearest = (/** @type {Element} */ row) => filled(row).sort((a, b) => distance(a) - distance(b))[0];
  const [row, own] = [cell.parentNode, filled(cell.parentNode)];
  const targets = {
    ArrowLeft: own[own.indexOf(cell) - 1], ArrowRight: own[own.indexOf(cell) + 1], Home: own[0], End: own.at(-1),
    ArrowUp: nearest(row.previousSibling), ArrowDown: nearest(row.nextSibling),
    PageUp: nearest(row.parentNode.firstChild), PageDown: nearest(row.parentNode.lastChild),
  };
  if (event.key in targets) focusCell(targets[event.key] ?? cell);
  else if (event.key === "Enter" || event.key === " ") choose(cell);
  else return;
  event.preventDefault();
}

// The chosen cell

/** @type {(cell: HTMLElement) => void} */
function choose(cell) {
  if (!places.has(cell)) return;
  chosen = places.get(cell);
  redrawChoice(cell);
  focusCell(byId("matrix").querySelector("[aria-selected=true]"));
  remember(false);
  drawDetails();
}

/** By address space, then by alignment, then by the types. @type {(a: Form, b: Form) => number} */
function inOrder(a, b) {
  const key = (/** @type {Form} */ { query }) => [query.match(/\bp\d+/g)?.reverse(), query.match(/align \d+/), query].join(" ");
  return key(a).localeCompare(key(b), "en", { numeric: true });
}

async function drawDetails() {
  const place = chosen;
  const forms = place?.row.cells[place.type] ?? [];
  byId("forms").hidden = forms.length < 2;
  byId("form-count").textContent = `${forms.length} forms`;
  byId("form").replaceChildren(...forms.toSorted(inOrder).map(form =>
    new Option(`${form.query}  (${formLook(place.row, form).text})`, `${forms.indexOf(form)}`, false, form === forms[place.form])));
  const telling = forms[place?.form]?.telling;
  byId("telling").textContent = telling ? `Some subtargets agree on this probe, but differ on ${telling}.` : "";
  byId("details").scrollTo(0, 0);
  if (!place) {
    Object.assign(byId("heading"), { textContent: invitation, className: "" });
    return byId("results").replaceChildren();
  }
  const { rules, chains, codes } = await (place.row.unpacked ??= unpack(place.row.details));
  if (place !== chosen) return; // Another cell was chosen meanwhile.
  const [form, [subtarget, baseline]] = [forms[place.form], compared()];
  Object.assign(byId("heading"), { textContent: form.query, className: "chosen" });
  const shown = baseline < 0 ? [...report.subtargets.keys()] : [baseline, subtarget];
  byId("results").replaceChildren(...shown.map(at => {
    const { count, code } = outcome(place.row, form, at);
    const links = chains[form.outcomes[at]].map(link => drawLink(link, rules));
    return element("article", {},
      element("h3", {}, `${report.subtargets[at]}: ${count === null ? "cannot be legalized" : counted(count, "instruction")}`),
      element("ol", { className: "chain" }, ...links),
      count === null ? element("p", { className: "failure" }, codes[code]) : element("pre", {}, decode(codes[code])));
  }));
}

/** @type {(link: Link, rules: string[]) => HTMLElement} */
function drawLink({ depth, times, query, action, answer, rule, fails }, rules) {
  const item = element("li", { className: fails ? "failing" : "" },
    `${times > 1 ? `${times} × ` : ""}${query} `,
    element("b", { className: action in ACTIONS ? action : "fails" }, answer),
    fails ? ` ${FAILS} fails here` : "",
    element("span", { className: "rule" }, rules[rule]));
  item.style.paddingLeft = `${Math.min(depth, 12)}ch`;
  return item;
}

/** Moves the top of the panel to `y`. @type {(y: number) => void} */
function resizePanel(y) {
  const percent = Math.round(Math.min(80, Math.max(10, 100 - 100 * y / innerHeight)));
  document.body.style.setProperty("--panel", `${percent}%`);
  byId("divider").ariaValueNow = percent;
}

await Promise.all(report.opcodes.map(async row => Object.assign(row, await unpack(row.summary))));
for (const id of ["subtarget", "baseline"]) byId(id).append(...report.subtargets.map(name => new Option(name, name)));
document.title = document.querySelector("h1").textContent = `gisel report: ${report.title}`;
/** @type {Record<string, string>} */
const start = startingView();
const invitation = byId("heading").textContent;
/** The field that is being typed in. A word is one step of the history, not one for each letter. */
let typing = null;

document.querySelector("header").addEventListener("input", ({ target }) => {
  readWanted();
  // These controls decide which form a cell shows.
  if (chosen && ["subtarget", "baseline", "only"].includes(target.id) && (compared()[1] >= 0 || wanted.length)) {
    const form = leadingForm(chosen.row, chosen.type);
    chosen = form < 0 ? null : { ...chosen, form };
  }
  remember(target === typing);
  typing = target instanceof HTMLInputElement ? target : null;
  drawMatrix();
  drawDetails();
});
document.querySelector("header").addEventListener("focusout", () => typing = null);
byId("form").addEventListener("input", () => {
  chosen = { ...chosen, form: Number(byId("form").value) };
  redrawChoice();
  remember(false);
  drawDetails();
});
byId("matrix").addEventListener("click", event => choose(event.target.closest("td")));
byId("matrix").addEventListener("keydown", onKey);
byId("divider").addEventListener("pointerdown", event => event.target.setPointerCapture(event.pointerId));
byId("divider").addEventListener("pointermove", event => event.target.hasPointerCapture(event.pointerId) && resizePanel(event.clientY));
byId("divider").addEventListener("keydown", event => {
  const step = { ArrowUp: -PANEL_STEP, ArrowDown: PANEL_STEP }[event.key];
  if (step) resizePanel(byId("details").offsetTop + step);
});
addEventListener("popstate", () => { typing = null; show(); });
show();
