// Radius 2 for the word CNNs, against TextVerifier's algorithm: every candidate of each level through ONNX Runtime.
import type { RadiusResult } from "textcert";
import { cnnOptions, cnnSets, rowsOf } from "../support/cnns.js";
import { type Suite, total } from "../support/measure.js";
import { certifyEach } from "../support/transformers.js";

/** The paper's algorithm takes many seconds a text. */
const texts = { mr: 20, imdb: 6, yelp: 6, ag: 6 };

const secondsOf = (results: readonly RadiusResult[]): number => total(results.map(({ seconds }) => seconds));
const radiiOf = (results: readonly RadiusResult[]): string => results.map(({ safeRadius }) => safeRadius).join();

const suite: Suite = async ({ quick, record }) => {
  for (const entry of cnnSets) {
    const count = quick ? 2 : texts[entry.set];
    const rows = rowsOf(entry.set);
    const options = { ...cnnOptions(entry), maxRadius: 2, timeout: 3600 };
    const paper = await certifyEach(rows.slice(0, count), { ...options, strategy: "paper" });
    for (const backend of ["native", "wasm"] as const) {
      // Other rows go first, since a few milliseconds would otherwise be mostly the JavaScript compiler's.
      const warmUp = rows.slice(-100);
      const ours = (await certifyEach([...warmUp, ...rows.slice(0, count)], { ...options, backend })).slice(
        warmUp.length,
      );
      if (radiiOf(ours) !== radiiOf(paper)) throw new Error(`The radii differ: ${radiiOf(ours)} and ${radiiOf(paper)}`);
      record({
        what: `${entry.set}-cnn, ${entry.table}, first ${count} rows`,
        through: "library",
        backend,
        value: secondsOf(paper) / secondsOf(ours),
        unit: "times faster",
        peer: `the paper ${secondsOf(paper).toFixed(1)} s, textcert ${(1000 * secondsOf(ours)).toFixed(1)} ms`,
        target: backend === "native" ? "500" : undefined,
      });
    }
  }
};

export default suite;
