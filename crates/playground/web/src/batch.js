// Requests that stand or fall together.

import { Engine } from "./engine.js";

/** @typedef {import("./engine.js").Answer} Answer */

/** Whether more is to come. @type {(answer?: Answer) => boolean} */
export const isPending = answer => !answer || !answer.stopped && !answer.errors && answer.result?.isComplete === false;

/** Works on one list of requests at a time, in a worker of its own. */
export class Batch {
  /** The last answer to each task. What is stopped keeps its result so far. @type {Record<string, Answer>} */
  answers = {};
  /** The requests in hand, as text. */
  #key = "";
  #engine;
  #listener;

  /** @param {WebAssembly.Module} module @param {(task: string) => void} listener is told of each answer */
  constructor(module, listener) {
    this.#engine = new Engine(module);
    this.#listener = listener;
  }

  /** Replaces the work in hand, unless that is the same. @param {{ task: string }[]} requests */
  start(requests) {
    if (JSON.stringify(requests) === this.#key) return;
    this.#engine.stop();
    this.#key = JSON.stringify(requests);
    const answers = this.answers = {};
    for (const request of requests) {
      this.#engine.ask(request).then(answer => {
        if (answers !== this.answers) return;
        answers[request.task] = { ...answers[request.task], ...answer };
        this.#listener(request.task);
      });
    }
  }

  stop() {
    this.#key = "";
    this.#engine.stop();
  }
}
