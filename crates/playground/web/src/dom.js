// Text reaches the page only through these functions, and so only as text nodes.

import { tokens } from "./language.js";

/** Longer code gets no colours, which would take long. */
const MAX_COLOURED = 40_000;

/** @type {(id: string) => any} */
export const byId = id => document.getElementById(id);

/** @type {(tag: string, properties?: object, ...children: (Node | string)[]) => HTMLElement} */
export function element(tag, properties = {}, ...children) {
  const node = Object.assign(document.createElement(tag), properties);
  for (const child of children) node.append(child);
  return node;
}

/** Rules or MIR, with a child for each line. @type {(code: string) => HTMLElement} */
export function coloured(code) {
  const pieces = (/** @type {string} */ line) => code.length > MAX_COLOURED ? [line]
    : tokens(line).map(([kind, text]) => kind ? element("span", { className: `tok-${kind}` }, text) : text);
  const lines = element("pre", { className: "lines" });
  for (const line of code.split(/(?<=\n)/)) lines.append(element("div", {}, ...pieces(line)));
  return lines;
}

/** Of Markdown, the manual's tables use only backquotes. @type {(paragraphs: import("./engine.js").Paragraph[]) => HTMLElement} */
export function description(paragraphs) {
  const prose = (/** @type {string} */ text) =>
    element("p", {}, ...text.split("`").map((part, at) => at % 2 ? element("code", {}, part) : part));
  return element("div", { className: "description" },
    ...paragraphs.flatMap(it => it.code ? [coloured(it.code)] : it.prose.split("\n\n").map(prose)));
}
