import fc from "fast-check";
import { expect, test } from "vitest";
import { loadCore } from "../../src/engine/backend.js";
import { Resource } from "../../src/engine/core.js";
import { backends, kernelBuilds } from "../support/cores.js";

test("every kernel ranks near ties alike", () => {
  const dimensions = 37;
  const noise = fc.sample(fc.noBias(fc.integer({ min: -1000, max: 1000 })), { seed: 1, numRuns: 200 * dimensions });
  // The cosines differ by less than a float32 sum can tell.
  const values = Float32Array.from(noise, (offset, index) => 1 + (index % dimensions) + offset * 1e-6);
  const answers = kernelBuilds.map((build) => {
    const vectors = new Resource(build.open(), "vectors.create", { dimensions });
    vectors.call("vectors.add", { values });
    const nearest = (count: number) =>
      vectors.call<{ neighbours: Int32Array }>("vectors.nearest", { queries: Int32Array.of(150), count, least: 0 })
        .neighbours;
    expect(nearest(500)).toHaveLength(199);
    expect(nearest(5)).toEqual(nearest(500).slice(0, 5));
    return nearest(500);
  });
  for (const answer of answers) expect(answer).toEqual(answers[0]);
});

test.each(backends)("%s refuses bad arguments", (backend) => {
  const vectors = new Resource(loadCore(backend), "vectors.create", { dimensions: 2 });
  const nearest = (queries: number[], count = 1) =>
    vectors.call("vectors.nearest", { queries: Int32Array.from(queries), count, least: -1 });
  expect(nearest([])).toEqual({ neighbours: new Int32Array(), ends: new Int32Array() });
  expect(() => nearest([0])).toThrow(/queries/);
  expect(() => vectors.call("vectors.add", { values: Float32Array.of(1) })).toThrow(/whole/);
  expect(() => vectors.call("vectors.add", { values: Float32Array.of(1, Number.NaN) })).toThrow(/finite/);
  vectors.call("vectors.add", { values: Float32Array.of(3e38, 3e38, 1e-45, 0) });
  expect(nearest([0], 2 ** 31 - 1)).toEqual({ neighbours: Int32Array.of(1), ends: Int32Array.of(1) });
  expect(() => nearest([0], 0)).toThrow(/count/);
  expect(() => nearest(Array(65).fill(0))).toThrow(/too many/);
  vectors.release();
});
