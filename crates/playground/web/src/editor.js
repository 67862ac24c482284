// The panes of text, on CodeMirror. Tab is left to the browser, so that no pane traps the keyboard.

import { autocompletion, closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { bracketMatching, indentOnInput, syntaxHighlighting } from "@codemirror/language";
import { lintKeymap, setDiagnostics } from "@codemirror/lint";
import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, highlightActiveLine, hoverTooltip, keymap, lineNumbers, tooltips } from "@codemirror/view";
import { classHighlighter } from "@lezer/highlight";
import { byId, description } from "./dom.js";
import { language } from "./language.js";

/**
 * @typedef {import("@codemirror/state").Extension} Extension
 * @typedef {import("./engine.js").Answer} Answer
 * @typedef {import("./engine.js").Remark} Remark
 */

/** CodeMirror's icon for each kind of term that it has no icon for. @type {Record<string, string>} */
const ICONS = { rule: "method", opcode: "enum", value: "constant", local: "variable" };

export class Pane {
  #view;

  /** @param {string} id @param {Extension[]} extensions */
  constructor(id, extensions) {
    const label = byId(id).closest("[aria-labelledby]").getAttribute("aria-labelledby");
    this.#view = new EditorView({
      parent: byId(id),
      extensions: [
        lineNumbers(), highlightActiveLine(), history(), bracketMatching(), closeBrackets(), indentOnInput(), language,
        EditorView.lineWrapping, syntaxHighlighting(classHighlighter), EditorView.contentAttributes.of({ "aria-labelledby": label }),
        keymap.of([...closeBracketsKeymap, ...defaultKeymap, ...historyKeymap, ...searchKeymap, ...lintKeymap]),
        extensions,
      ],
    });
  }

  get text() {
    return this.#view.state.doc.toString();
  }

  set text(text) {
    if (text !== this.text) this.#view.dispatch({ changes: { from: 0, to: this.#view.state.doc.length, insert: text } });
  }

  /** Moves the cursor to a line. @param {number} number */
  goTo(number) {
    const anchor = this.#offset(number, 1);
    this.#view.dispatch({ selection: { anchor }, effects: EditorView.scrollIntoView(anchor, { y: "center" }) });
    this.#view.focus();
  }

  /** Underlines the places of `remarks`. @param {Remark[]} remarks */
  mark(remarks) {
    this.#view.dispatch(setDiagnostics(this.#view.state, remarks.map(({ text, severity, place }) => ({
      from: this.#offset(place.line, place.column), to: this.#offset(place.endLine, place.endColumn), severity, message: text,
    }))));
  }

  /** Columns count characters, and CodeMirror counts UTF-16 units. @type {(line: number, column: number) => number} */
  #offset(line, column) {
    const { from, text } = this.#view.state.doc.line(Math.min(line, this.#view.state.doc.lines));
    return from + [...text].slice(0, column - 1).join("").length;
  }
}

export const readOnly = EditorState.readOnly.of(true);

/** @type {(listener: () => void) => Extension} */
export const onEdit = listener => EditorView.updateListener.of(update => update.docChanged && listener());

/** Completion and hover. @type {(ask: (task: string, before: string) => Promise<Answer>) => Extension} */
export function assistance(ask) {
  /** @type {import("@codemirror/autocomplete").CompletionSource} */
  async function complete(context) {
    if (!context.explicit && !context.matchBefore(/[%@A-Za-z_][\w.]*/)) return null;
    /** @type {{ result?: import("./engine.js").Completions }} */
    const { result } = await ask("complete", context.state.sliceDoc(0, context.pos));
    const options = result?.terms.map(({ name, kind, spelling, about }) => ({
      label: name, type: ICONS[kind] ?? kind, detail: spelling.startsWith(name) ? spelling.slice(name.length) : "",
      info: about.length ? () => description(about) : undefined,
    }));
    return result ? { from: result.from, options, validFor: /^[%\w.]+$/ } : null;
  }
  const hover = hoverTooltip(async (view, pos) => {
    const { result } = await ask("describe", view.state.sliceDoc(0, pos));
    return result?.length ? { pos, create: () => ({ dom: description(result) }) } : null;
  });
  return [autocompletion({ override: [complete], interactionDelay: 0 }), hover, tooltips({ parent: document.body })];
}
