// Runs the engine. The first message is the compiled module, and each later one a request.

/** @type {{ memory: WebAssembly.Memory, buffer: (length: number) => number, answer: () => number }} */
let engine;

/** The engine's memory may move whenever it grows. @type {(length: number) => Uint8Array} */
function buffer(length) {
  const start = engine.buffer(length) >>> 0;
  return new Uint8Array(engine.memory.buffer, start, length);
}

onmessage = ({ data }) => {
  if (data instanceof WebAssembly.Module) {
    engine = /** @type {any} */ (new WebAssembly.Instance(data).exports);
    return;
  }
  const request = new TextEncoder().encode(JSON.stringify(data, (_, value) => value?.toWellFormed?.() ?? value));
  buffer(request.length).set(request);
  postMessage(JSON.parse(new TextDecoder().decode(buffer(engine.answer()))));
};
