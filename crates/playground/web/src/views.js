// What each tab shows of the engine's answers.

import { isPending } from "./batch.js";
import { coloured, element } from "./dom.js";

/**
 * @typedef {import("./engine.js").Answer} Answer
 * @typedef {import("./engine.js").Place} Place
 * @typedef {import("./engine.js").Remark} Remark
 * @typedef {import("./engine.js").Review} Review
 * @typedef {import("./engine.js").Legalization} Legalization
 * @typedef {import("./engine.js").CodeColumn} CodeColumn
 * @typedef {import("./engine.js").TestColumn} TestColumn
 * @typedef {import("./engine.js").ExportColumn} ExportColumn
 * @typedef {"" | "good" | "doubtful" | "waiting" | "bad"} Mood
 * @typedef {{ task: string, title?: string, draw: (result: any) => Node[], mood?: (result: any) => Mood }} Part
 */

const MAX_INDENT = 16;
/** @type {Record<string, Mood>} */
const VERDICTS = { proved: "good", tested: "good", unchecked: "doubtful", refuted: "bad", overpromised: "bad" };

/** The parts of each tab. @type {Record<string, Part[]>} */
export const TABS = {
  code: [{ task: "code", draw: drawCode, mood: columns => columns.some(it => it.with.count === null) ? "bad" : "" }],
  steps: [{ task: "code", draw: drawSteps }],
  lint: [{ task: "lint", draw: drawReview, mood: reviewMood }],
  verify: [
    { task: "verify", title: "The rules, on the probes that they change", draw: drawReview, mood: reviewMood },
    { task: "test", title: "The input", draw: drawTests, mood: testMood },
  ],
  export: [{ task: "export", draw: drawExport }],
};

/** @type {(moods: Mood[]) => Mood} */
const worst = moods => /** @type {Mood[]} */ (["bad", "waiting", "doubtful", "good"]).find(mood => moods.includes(mood)) ?? "";

/** @type {(parts: Part[], answers: Record<string, Answer>) => Mood} */
export function moodOf(parts, answers) {
  return worst(parts.flatMap(({ task, mood }) => {
    const { result, errors, stopped } = answers[task] ?? {};
    return [errors && "bad", stopped && "doubtful", isPending(answers[task]) && "waiting", result && mood?.(result)];
  }));
}

/** @type {(parts: Part[], answers: Record<string, Answer>) => Node[]} */
export function drawTab(parts, answers) {
  // Rules that do not load fail every part alike.
  const errors = answers[parts[0].task]?.errors;
  if (errors) return [drawRemarks(errors)];
  return parts.flatMap(({ task, title, draw }) => {
    const { result, errors, stopped } = answers[task] ?? {};
    const body = errors ? [drawRemarks(errors)] : result === undefined ? [] : draw(result);
    if (stopped) body.push(note("This was stopped, so nothing more is known."));
    if (isPending(answers[task])) body.push(note("Working…"));
    return title ? [section(title, ...body)] : body;
  });
}

/** @type {(remarks: Remark[]) => HTMLElement} */
function drawRemarks(remarks) {
  return element("ul", { className: "remarks" }, ...remarks.map(({ text, severity, place, mir }) => {
    const [message, ...details] = text.split("\n");
    const item = element("li", { className: severity }, element("p", {}, element("b", {}, severity), " "));
    item.firstChild.append(...place ? [link(place), " "] : [], message);
    if (details.length) item.append(element("pre", {}, details.join("\n")));
    if (mir) item.append(button("Use its probe as the input", "input", mir));
    return item;
  }));
}

/** A button that tells the page of a wish by an event. @type {(text: string, wish: string, detail: any) => HTMLElement} */
function button(text, wish, detail) {
  const onclick = () => dispatchEvent(new CustomEvent(`gisel-${wish}`, { detail }));
  return element("button", { className: wish, onclick }, text);
}

/** @type {(place: Place) => string} */
const nameOf = ({ file, line }) => `${file}:${line}`;

/** @type {(place: Place) => HTMLElement} */
const link = place => button(nameOf(place), "place", place);

/** @type {(title: string, detail: string, ...body: Node[]) => HTMLElement} */
const card = (title, detail, ...body) =>
  element("article", {}, element("h3", {}, element("b", {}, title), " ", detail), element("div", { tabIndex: 0 }, ...body));

/** @type {(cards: HTMLElement[]) => HTMLElement} */
const sideBySide = cards => element("div", { className: "columns" }, ...cards);

/** @type {(title: string, ...body: Node[]) => HTMLElement} */
const section = (title, ...body) => element("section", {}, element("h2", {}, title), ...body);

/** @type {(text: string) => HTMLElement} */
const note = text => element("p", { className: "note" }, text);

/** @type {(legalization: Legalization) => string} */
const size = ({ count }) => count === null ? "fails" : `${count} instruction${count === 1 ? "" : "s"}`;

/** @type {(legalization: Legalization) => HTMLElement} */
const failure = ({ text }) => element("pre", { className: "failure" }, text);

/** @type {(column: CodeColumn) => string} */
function gain({ with: { count }, without }) {
  if (count === null || !without?.count || count === without.count) return "";
  return `, ${Math.abs(count - without.count)} ${count < without.count ? "fewer" : "more"}`;
}

/** @type {(columns: CodeColumn[]) => Node[]} */
function drawCode(columns) {
  const code = (/** @type {Legalization} */ it, /** @type {string} */ mark) => {
    if (it.count === null) return failure(it);
    const lines = coloured(it.text);
    for (const place of it.changed) lines.children[place].className = mark;
    return lines;
  };
  const after = sideBySide(columns.map(it => card(it.processor, size(it.with) + gain(it), code(it.with, "added"))));
  if (columns.some(it => !it.without)) return [after];
  const before = sideBySide(columns.map(it => card(it.processor, size(it.without), code(it.without, "removed"))));
  return [section("With the rules", after), section("Without them", before)];
}

/** @type {(columns: CodeColumn[]) => Node[]} */
function drawSteps(columns) {
  // The text of a rule ends in its place, and gets a line of its own.
  const rule = (/** @type {{ text: string, place: Place }} */ { text, place }) =>
    element("div", { className: "aside" }, text.slice(0, -nameOf(place).length), link(place));
  const step = (/** @type {import("./engine.js").Step} */ { depth, line }) => element("li",
    { style: `margin-left: ${Math.min(depth, MAX_INDENT) * 1.5}ch` },
    ...line.filter(it => !it.place).map(({ text, tone }) => element("span", { className: tone }, text)),
    ...line.filter(it => it.place).map(rule));
  return [sideBySide(columns.map(({ processor, with: it }) => card(processor, size(it),
    ...it.count === null ? [failure(it)] : [],
    it.steps.length ? element("ol", { className: "steps" }, ...it.steps.map(step)) : note("No rule is asked."))))];
}

/** @type {(review: Review) => Node[]} */
function drawReview(review) {
  if (!review) return [note("There are no rules to check.")];
  return [element("p", { className: `summary ${reviewMood(review)}` }, review.summary), drawRemarks(review.remarks)];
}

/** A check that fails without an error has left something out. @type {(review: Review) => Mood} */
function reviewMood(review) {
  if (!review) return "";
  if (review.remarks.some(it => it.severity === "error")) return "bad";
  if (!review.isComplete) return "";
  return review.passes && !review.remarks.length ? "good" : "doubtful";
}

/** @type {(columns: TestColumn[]) => Node[]} */
function drawTests(columns) {
  const cards = columns.filter(it => it.verdicts.length).map(({ processor, verdicts }) =>
    card(processor, "", ...verdicts.map(({ verdict, text }) => element("pre", { className: VERDICTS[verdict] }, text))));
  return [
    cards.length ? sideBySide(cards) : note("There is no function to check."),
    note("These are tests. With z3 installed, the gisel command can also prove."),
  ];
}

/** @type {(columns: TestColumn[]) => Mood} */
function testMood(columns) {
  return worst(columns.flatMap(it => it.verdicts).map(it => VERDICTS[it.verdict]));
}

/** Processors that get the same C++ share a column. @type {(columns: ExportColumn[]) => Node[]} */
function drawExport(columns) {
  if (!columns.length) return [note("There are no rules to export.")];
  const groups = [...Map.groupBy(columns, it => it.code ?? JSON.stringify(it.errors)).values()];
  return [sideBySide(groups.map(group => card(group.map(it => it.processor).join(", "), "",
    group[0].errors ? drawRemarks(group[0].errors) : element("pre", { className: "cpp" }, group[0].code))))];
}
