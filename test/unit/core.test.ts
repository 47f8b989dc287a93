import { describe, expect, test } from "vitest";
import { loadCore } from "../../src/engine/backend.js";
import { backends } from "../support/cores.js";

describe.each(backends)("the %s core", (backend) => {
  const core = loadCore(backend);

  test("reports its vector kernels", () => {
    expect(core.call("kernels", {}).instructionSet).toMatch(backend === "wasm" ? /^wasm-simd$/ : /^(avx|sse|neon)/);
  });

  test("turns misuse into an error and goes on working", () => {
    expect(() => core.call("nothing", {})).toThrow("no operation 'nothing'");
    expect(() => core.call("kernels", { widest: 0.5 })).toThrow("'widest' must be an integer from 0 to 2");
    expect(() => core.call("kernels", { widest: new Float32Array(2) })).toThrow("'widest' must be a number");
    expect(() => core.call("kernels", { widest: {} })).toThrow("'widest' has the wrong type");
    expect(core.call("kernels", {})).toHaveProperty("instructionSet");
  });
});
