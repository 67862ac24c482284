// All that the page shows follows from one state, and the address holds it after its `#`, which no server sees.

import words from "../../../../docs/own-target/2-words.rules";
import bytes from "../../../../docs/tutorial/bytes.rules";
import lengths from "../../../../docs/tutorial/lengths.mir";
import naive from "../../../../docs/tutorial/naive.rules";
import packedSqrt from "../../../../docs/tutorial/packed-sqrt.rules";

/**
 * @typedef {{ target: string, mcpu: string, mattr: string, llvm: string, base: string, rules: string, input: string,
 *             tab: string }} State
 */

/** @type {State} */
const BLANK = { target: "amdgpu", mcpu: "", mattr: "", llvm: "", base: "", rules: "", input: "", tab: "code" };

const NATIVE_SQRT = `# Square root as a native instruction:
# f32 and f64, and from VI on f16 too.

rules G_FSQRT {
  legalFor(FloatTypes)
  scalarize(0)
  minScalar(0, NarrowestFloat)
}
`;

const LOOP = `# Three lanes become four, and four become three.
rules G_ADD {
  moreElementsToNextPow2(0)
  clampMaxNumElements(0, s32, 3)
  inherited
}
`;

const ADD_IN_MEMORY = `%p:_(p1) = COPY $vgpr0_vgpr1
%q:_(p1) = COPY $vgpr2_vgpr3
%a:_(<4 x s8>) = G_LOAD %p :: (load (<4 x s8>), addrspace 1)
%b:_(<4 x s8>) = G_LOAD %q :: (load (<4 x s8>), addrspace 1)
%sum:_(<4 x s8>) = G_ADD %a, %b
G_STORE %sum, %p :: (store (<4 x s8>), addrspace 1)
`;

/** The page opens on the first. @type {Record<string, State>} */
export const EXAMPLES = {
  "Square root of four halves": { ...BLANK, mcpu: "si,vi,gfx9", rules: NATIVE_SQRT, input: "G_FSQRT <4 x s16>" },
  "Four bytes in one addition: wrong": { ...BLANK, mcpu: "gfx9", rules: naive, input: "G_ADD <4 x s8>", tab: "verify" },
  "Four bytes in one addition: right": { ...BLANK, mcpu: "gfx9", rules: bytes, input: ADD_IN_MEMORY },
  "Rules that loop": { ...BLANK, mcpu: "si", rules: LOOP, input: "G_ADD <4 x s32>", tab: "lint" },
  "A whole function": { ...BLANK, mcpu: "gfx9", rules: packedSqrt, input: lengths, tab: "steps" },
  "A target of your own": { ...BLANK, target: "own", rules: `include "generic/sound.rules"\n${words}`, input: "G_ADD s64" },
};

/** @type {() => State} */
export function recall() {
  if (location.hash.length <= 1) return Object.values(EXAMPLES)[0];
  const given = new URLSearchParams(location.hash.slice(1));
  const entries = Object.entries(BLANK).map(([key, blank]) => [key, given.get(key)?.replace(/\r\n?/g, "\n") ?? blank]);
  return Object.fromEntries(entries);
}

/** With `isStep`, Back leads to the state before. @type {(state: State, isStep?: boolean) => void} */
export function remember(state, isStep = false) {
  const address = `#${new URLSearchParams(Object.entries(state).filter(([, value]) => value))}`;
  if (address !== location.hash) history[isStep ? "pushState" : "replaceState"](null, "", address);
}

/** The name of the example that `state` is, if any. @type {(state: State) => string} */
export function exampleOf(state) {
  const isSame = (/** @type {State} */ example) => example.rules === state.rules && example.input === state.input;
  return Object.keys(EXAMPLES).find(name => isSame(EXAMPLES[name])) ?? "";
}
