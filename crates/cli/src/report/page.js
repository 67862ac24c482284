// Draws the data that sheet.rs describes. Text from rule files reaches the page only as text nodes.

const ACTIONS = {
  legal: "L", widenScalar: "W", narrowScalar: "N", fewerElements: "F", moreElements: "M", bitcast: "B",
  lower: "Lo", libcall: "Li", custom: "C", combined: "A",
};
const FAILS = "✕";
const COST_LIMITS = [1, 4, 16, 64, 256, Infinity];
const TYPE_SETS = {
  common: /^(<(2|3|4|8|16) x )?s(16|32|64)>?$/, scalars: /^s/, vectors: /^</, pointers: /p/, all: /^/,
};
const MOVES = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

const byId = id => document.getElementById(id);
const report = JSON.parse(byId("data").textContent);
/** What each `td` of the matrix stands for. */
const places = new WeakMap();
let chosen = null;

function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  node.append(...children);
  return node;
}

async function unpack(base64) {
  const bytes = Uint8Array.from(atob(base64), character => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

/** Undoes the relative numbering of registers. */
function decode(code) {
  let count = 0;
  return code.replace(/%(\d+)/g, (_, back) => `%${back === "0" ? count++ : count - back}`);
}

// The matrix

function outcome(row, form, subtarget) {
  const { action, count, code } = row.outcomes[form.outcomes[subtarget]];
  return { action, count, code, fails: count === null };
}

function differs(row, form, a, b) {
  const [one, other] = [a, b].map(subtarget => outcome(row, form, subtarget));
  return one.fails !== other.fails || (!one.fails && (one.action !== other.action || one.code !== other.code));
}

function look({ action, count, fails }) {
  if (fails) return { text: FAILS, className: "fails", words: "cannot be legalized" };
  const words = `${action}, ${instructions(count)}`;
  if (byId("measure").value === "action") return { text: ACTIONS[action], className: action, words };
  return { text: count, className: `cost${COST_LIMITS.findIndex(limit => count <= limit)}`, words };
}

const instructions = count => `${count} instruction${count === 1 ? "" : "s"}`;

/** A cell shows its first form or, when subtargets are compared, the first on which they differ. */
function drawCell(row, type) {
  const forms = row.cells[type];
  if (!forms) return element("td");
  const [subtarget, baseline] = [byId("subtarget").value, byId("baseline").value];
  const form = forms.findIndex(form => baseline === "" || differs(row, form, subtarget, baseline));
  let { text, className, words } = { text: "=", className: "same", words: "the same" };
  if (form >= 0) ({ text, className, words } = look(outcome(row, forms[form], subtarget)));
  if (form >= 0 && baseline !== "") {
    const before = look(outcome(row, forms[form], baseline));
    [text, words] = [`${before.text}→${text}`, `from ${before.words} to ${words}`];
  }
  const title = `${row.name} ${type}: ${words}`;
  const cell = element("td", { className, title, ariaLabel: title, tabIndex: -1 }, text);
  cell.ariaSelected = chosen?.row === row && chosen.type === type;
  places.set(cell, { row, type, form: Math.max(form, 0) });
  return cell;
}

function drawMatrix() {
  const words = byId("filter").value.toUpperCase().split(/[\s,]+/).filter(Boolean);
  const rows = report.opcodes.filter(row => !words.length || words.some(word => row.name.toUpperCase().includes(word)));
  const types = report.types.filter(type => TYPE_SETS[byId("types").value].test(type) && rows.some(row => row.cells[type]));
  const lines = rows.flatMap(row => {
    const cells = types.map(type => drawCell(row, type));
    const isOfInterest = cells.some(cell => places.has(cell) && cell.className !== "same");
    return isOfInterest ? [element("tr", {}, element("th", { scope: "row" }, row.name), ...cells)] : [];
  });
  const heading = type => element("th", { scope: "col", ariaLabel: type }, type.replace(/<(\d+) x (.*)>/, "$1 ×\n$2"));
  byId("matrix").replaceChildren(
    element("thead", {}, element("tr", {}, ...["Opcode", ...types].map(heading))),
    element("tbody", {}, ...lines));
  const entry = byId("matrix").querySelector("[aria-selected=true]") ?? byId("matrix").querySelector("td[tabindex]");
  if (entry) entry.tabIndex = 0;
  const what = byId("baseline").value === "" ? "shown" : "differ";
  byId("status").textContent = `${lines.length} of ${report.opcodes.length} opcodes ${what} at these types`;
  drawLegend();
}

function drawLegend() {
  const range = (limit, i) => limit === Infinity ? `over ${COST_LIMITS[i - 1]}` : `up to ${limit}`;
  const entries = byId("measure").value === "action"
    ? Object.entries(ACTIONS).map(([action, letter]) => [action, letter, action])
    : COST_LIMITS.map((limit, i) => [`cost${i}`, "n", range(limit, i)]);
  entries.push(["fails", FAILS, "fails"]);
  byId("legend").replaceChildren(...entries.map(([className, text, words]) =>
    element("li", {}, element("b", { className }, text), ` ${words}`)));
}

function focusCell(cell) {
  byId("matrix").querySelector("[tabindex='0']").tabIndex = -1;
  cell.tabIndex = 0;
  cell.focus();
}

/** The cells that lie from `cell` in a direction, without the empty ones. */
function cellsFrom(cell, [down, right]) {
  const found = [], rows = byId("matrix").rows;
  let [y, x] = [cell.parentNode.rowIndex, cell.cellIndex];
  while ((cell = rows[y += down]?.cells[x += right])) found.push(cell);
  return found.filter(other => places.has(other));
}

function onKey(event) {
  const cell = event.target;
  if (!places.has(cell)) return;
  const toEdge = { Home: "ArrowLeft", End: "ArrowRight", PageUp: "ArrowUp", PageDown: "ArrowDown" }[event.key];
  const move = MOVES[toEdge ?? event.key];
  if (move) focusCell(cellsFrom(cell, move).at(toEdge ? -1 : 0) ?? cell);
  else if (event.key === "Enter" || event.key === " ") choose(cell);
  else return;
  event.preventDefault();
}

// The chosen cell

function choose(cell) {
  if (!places.has(cell)) return;
  byId("matrix").querySelector("[aria-selected=true]")?.setAttribute("aria-selected", false);
  cell.ariaSelected = true;
  focusCell(cell);
  chosen = places.get(cell);
  const forms = chosen.row.cells[chosen.type];
  byId("form").replaceChildren(...forms.map((form, index) => new Option(form.query, index, false, index === chosen.form)));
  byId("form-count").textContent = `${forms.length} forms`;
  byId("forms").hidden = forms.length === 1;
  drawDetails();
}

async function drawDetails() {
  const place = chosen;
  const { rules, chains, codes } = await (place.row.unpacked ??= unpack(place.row.details));
  if (place !== chosen) return; // Another cell was chosen meanwhile.
  const form = chosen.row.cells[chosen.type][byId("form").value];
  Object.assign(byId("heading"), { textContent: form.query, className: "chosen" });
  byId("results").replaceChildren(...report.subtargets.map((name, subtarget) => {
    const { count, code, fails } = outcome(chosen.row, form, subtarget);
    const links = chains[form.outcomes[subtarget]].map(link => drawLink(link, rules));
    return element("article", {},
      element("h3", {}, `${name}: ${fails ? "cannot be legalized" : instructions(count)}`),
      element("ol", { className: "chain" }, ...links),
      fails ? element("p", { className: "failure" }, codes[code]) : element("pre", {}, decode(codes[code])));
  }));
}

function drawLink({ depth, times, query, action, answer, rule }, rules) {
  const item = element("li", {},
    `${times > 1 ? `${times} × ` : ""}${query} `,
    element("b", { className: action in ACTIONS ? action : "fails" }, answer),
    element("span", { className: "rule" }, rules[rule]));
  item.style.paddingLeft = `${Math.min(depth, 12)}ch`;
  return item;
}

await Promise.all(report.opcodes.map(async row => Object.assign(row, await unpack(row.summary))));
for (const id of ["subtarget", "baseline"]) byId(id).append(...report.subtargets.map((name, index) => new Option(name, index)));
document.querySelector("header").addEventListener("input", drawMatrix);
byId("form").addEventListener("input", drawDetails);
byId("matrix").addEventListener("click", event => choose(event.target));
byId("matrix").addEventListener("keydown", onKey);
drawMatrix();
