// The page's side of a worker, and the types of the answers that `crates/playground/src` gives.

/**
 * @typedef {{ file: string, line: number, column?: number, endLine?: number, endColumn?: number }} Place
 * @typedef {{ text: string, severity: "error" | "warning", place?: Place, mir?: string }} Remark
 * @typedef {{ depth: number, line: { text: string, tone: string, place?: Place }[] }} Step
 * @typedef {{ count: number | null, text: string, changed: number[], steps: Step[] }} Legalization
 * @typedef {{ processor: string, with: Legalization, without: Legalization | null }} CodeColumn
 * @typedef {{ remarks: Remark[], summary: string, passes: boolean, isComplete: boolean } | null} Review
 * @typedef {{ processor: string, verdicts: { verdict: string, text: string }[] }} TestColumn
 * @typedef {{ processor: string, code?: string, errors?: Remark[] }} ExportColumn
 * @typedef {{ code?: string, prose?: string }} Paragraph
 * @typedef {{ from: number, terms: { name: string, kind: string, spelling: string, about: Paragraph[] }[] }} Completions
 * @typedef {{ targets: string[], processors: string[][], usual: string[], releases: number[], release: number | null,
 *             overlays: string[] }} Choices
 * @typedef {{ result?: any, errors?: Remark[], stopped?: boolean }} Answer
 */

/** One thread, which answers its requests in order. */
export class Engine {
  /** @type {Worker | null} */
  #worker = null;
  /** @type {((answer: Answer) => void)[]} */
  #waiting = [];
  #module;

  /** @param {WebAssembly.Module} module */
  constructor(module) {
    this.#module = module;
  }

  /** @type {(request: object) => Promise<Answer>} */
  ask(request) {
    (this.#worker ??= this.#start()).postMessage(request);
    return new Promise(resolve => this.#waiting.push(resolve));
  }

  /** Ends the work in hand, if there is any. */
  stop() {
    if (this.#waiting.length) this.#end({ stopped: true });
  }

  #start() {
    const worker = new Worker("worker.js");
    worker.onmessage = ({ data }) => worker === this.#worker && this.#waiting.shift()(data);
    worker.onerror = event => {
      event.preventDefault();
      const text = `the engine broke down, perhaps for lack of memory: ${event.message ?? "its script did not load"}`;
      if (worker === this.#worker) this.#end({ errors: [{ text, severity: "error" }] });
    };
    worker.postMessage(this.#module);
    return worker;
  }

  /** @param {Answer} answer */
  #end(answer) {
    this.#worker.terminate();
    this.#worker = null;
    for (const resolve of this.#waiting.splice(0)) resolve(answer);
  }
}
