import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { packageFile } from "../../src/engine/paths.js";

const json = (file) => JSON.parse(readFileSync(packageFile(file), "utf8"));

// With any other version, users would install two, and a process that loads both crashes.
test("ONNX Runtime is pinned to the version that transformers.js pins", () => {
  const { dependencies, optionalDependencies } = json("package.json");
  const theirs = json("package-lock.json").packages["node_modules/@huggingface/transformers"].dependencies;
  expect(optionalDependencies["onnxruntime-node"]).toBe(theirs["onnxruntime-node"]);
  expect(dependencies["onnxruntime-web"]).toBe(theirs["onnxruntime-web"]);
});
