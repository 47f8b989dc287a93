import { expect, test } from "vitest";
import { radius } from "../../dist/index.js";
import { packageFile } from "../../src/engine/paths.js";

test("the example model and WordNet certify a sentence as enumeration on its runtime does", async () => {
  const text = "Are you a real person, or just a computer program?";
  const options = { model: packageFile("examples/robot-intent"), threads: 1, timeout: 200 };
  const expected = { status: "exact", predicted: "positive", safeRadius: 2, attackDistance: 3 };
  expect(await radius(text, options)).toMatchObject({ ...expected, scorer: "cnn" });
  expect(await radius(text, { ...options, blackBox: true })).toMatchObject({ ...expected, scorer: "black-box" });
});
