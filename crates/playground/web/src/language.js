// Colours for rules and MIR, by the grammar of the VS Code extension.

import { StreamLanguage } from "@codemirror/language";
import grammar from "../../../../editors/vscode/rules.tmLanguage.json";

/** CodeMirror's name for each of the grammar's scopes. @type {Record<string, string>} */
const KINDS = {
  comment: "comment", string: "string", variable: "variableName", support: "className", storage: "typeName",
  keyword: "keyword", entity: "propertyName", constant: "number",
};
/** The first is for MIR, whose registers may be numbers, and have `:_` before their types. */
const RULES = [{ name: "variable", match: "[%$]\\w+(?::_)?" }, ...grammar.patterns];
const TOKEN = new RegExp(RULES.map(({ match }, at) => `(?<rule${at}>${match})`).join("|"), "gm");

/** The first token from `start` on, as its kind, start and end. @type {(text: string, start: number) => [string, number, number]} */
function next(text, start) {
  TOKEN.lastIndex = start;
  const found = TOKEN.exec(text);
  if (!found) return ["", text.length, text.length];
  const rule = RULES.find((_, at) => found.groups[`rule${at}`] !== undefined);
  return [KINDS[rule.name.split(".")[0]], found.index, TOKEN.lastIndex];
}

/** All of `text` in pieces, each with its kind if it has one. @type {(text: string) => [string, string][]} */
export function tokens(text) {
  const pieces = [];
  for (let at = 0; at < text.length;) {
    const [kind, start, end] = next(text, at);
    pieces.push(["", text.slice(at, start)], [kind, text.slice(start, end)]);
    at = end;
  }
  return pieces;
}

/** Its state is how many brackets are open. */
export const language = StreamLanguage.define({
  startState: () => ({ depth: 0 }),
  token(stream, state) {
    const [kind, start, end] = next(stream.string, stream.pos);
    if (start === stream.pos) {
      stream.pos = end;
      return kind;
    }
    // A bracket is a token of its own, since a line may be broken after it.
    const sign = stream.next();
    state.depth = Math.max(0, state.depth + "({".includes(sign) - ")}".includes(sign));
    if (!"(){}".includes(sign)) stream.eatWhile(sign => stream.pos < start && !"(){}".includes(sign));
    return null;
  },
  // Outside brackets, a line is indented as the one before it, which suits MIR.
  indent: ({ depth }, after, { unit }) => depth ? (depth - /^[)}]/.test(after)) * unit : null,
  languageData: { commentTokens: { line: "#" }, closeBrackets: { brackets: ["(", "[", "{", '"'] }, indentOnInput: /^\s*\}$/ },
});
