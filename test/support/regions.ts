// Labelled rows whose texts spell out their own vectors, so that regions can be fitted with no model.
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { packageFile } from "../../src/engine/paths.js";
import { type FitOptions, fitRegions } from "../../src/index.js";
import { scratch } from "./runs.js";

export const tinyEmbedder = packageFile("test/fixtures/embedders/tiny");
export const width = 6;

export const embedder = (texts: string[]) => texts.map((text) => text.split(" ").map(Number));

/** Park and Miller's generator. */
export function uniforms(seed: number) {
  let state = seed + 12_345;
  return () => {
    state = (state * 48_271) % 2_147_483_647;
    return state / 2_147_483_647;
  };
}

/** Each label is a round cloud about 1 on an axis of its own. */
export function clouds(each: number, seed: number, labels = ["yes", "no", "maybe"], spread = 0.15) {
  const uniform = uniforms(seed);
  const normal = () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
  return labels.flatMap((label, axis) =>
    Array.from({ length: each }, () => {
      const vector = Array.from({ length: width }, (_, at) => Number(at === axis) + spread * normal());
      return { text: vector.map((value) => value.toFixed(4)).join(" "), label };
    }),
  );
}

/** A quick fit of the clouds. */
export async function fitClouds(options: Partial<FitOptions> = {}) {
  const out = options.out ?? scratch("regions");
  const small = options.head === undefined ? { hidden: [24], epochs: 150, learningRate: 0.02 } : {};
  const faces = (options.method ?? "separating") === "separating" && options.head === undefined ? { faces: 4 } : {};
  const data = { train: clouds(60, 1), test: clouds(100, 2), label: "yes", embedder, threads: 1 };
  return { out, ...(await fitRegions({ ...data, ...small, ...faces, ...options, out })) };
}

export const csvOf = (rows: readonly { text: string; label: string }[]) =>
  `text,label\n${rows.map(({ text, label }) => `"${text}",${label}\n`).join("")}`;

/** The boxes as another tool would read them. */
export function listedBoxes(folder: string) {
  const lines = readFileSync(join(folder, "instances.csv"), "utf8").split("\n").filter(Boolean);
  return lines.map((line) => {
    const text = readFileSync(join(folder, line.split(",")[1]), "utf8");
    const bounds = (sign: string) =>
      [...text.matchAll(RegExp(`\\(${sign} X_\\d+ (-?[\\d.]+)\\)`, "g"))].map(([, bound]) => +bound);
    return { lower: bounds(">="), upper: bounds("<=") };
  });
}
