// The sentence pairs of the TextVerifier paper's Table 3, and a sample of SNLI. Only the hypothesis may change.
import { isSettled } from "textcert";
import { mean, type Suite } from "../support/measure.js";
import { certifyEach, sampleRows } from "../support/transformers.js";

/** A six-layer RoBERTa, trained on SNLI and MultiNLI. */
const model = "cross-encoder/nli-MiniLM2-L6-H768";
/** The paper's hypotheses, by their first words, and the substitution that it found for each. */
const published = {
  "A man with headphones is biking": "biking → motorcyclists",
  "An older looking couple": "older → elderly",
};

type Row = Record<"premise" | "hypothesis" | "label", string>;

const suite: Suite = async ({ quick, record }) => {
  const all = sampleRows<Row>("snli", 1000);
  const cases = Object.keys(published).flatMap((start) => all.find((row) => row.hypothesis.startsWith(start)) ?? []);
  const rows = [...cases, ...sampleRows<Row>("snli", quick ? 3 : 25)];
  const requests = rows.map(({ premise, hypothesis, label }) => ({ text: premise, pair: hypothesis, label }));
  const results = await certifyEach(requests, { model, side: "pair", threads: 1, budget: 200 });
  for (const [index, peer] of Object.values(published).entries()) {
    const { status, label, predicted, adversarialLabel, substitutions = [], safeRadius } = results[index];
    const swaps = substitutions.map(({ word, replacement }) => `${word} → ${replacement}`).join(", ");
    const value = `${status}, safe to ${safeRadius}; ${label} to ${adversarialLabel ?? predicted}; ${swaps}`;
    record({ what: `the paper's pair ${index + 1}`, value, peer });
  }
  const sample = results.slice(cases.length);
  const correct = sample.filter(({ status }) => status !== "misclassified");
  const distances = correct.flatMap(({ attackDistance }) => attackDistance ?? []);
  record({ what: `correct, of ${sample.length}`, value: correct.length });
  record({ what: "settled within 200 queries", value: correct.filter(isSettled).length });
  record({ what: `mean attack distance, of ${distances.length} attacked`, value: mean(distances) });
};

export default suite;
