// The user's own model has the last word on every candidate that the core cannot clear, and on every attack.
import type { Candidates, Classifier, PreparedText, Scores } from "../models/classifier.js";
import type { TextInput } from "../text/space.js";
import { type Decision, preferredLabel } from "./decision.js";
import type { RadiusBounds } from "./result.js";

export type Attack = Omit<RadiusBounds, "safeRadius" | "seconds"> & { readonly attackDistance: number };

/** A batch can round differently from a text alone, so margins under this are settled from the final string. */
const nearTie = 1e-4;
/** Past this margin a float32 probability no longer tells its logit well enough to check a scorer against. */
const comparableMargin = 4;

function requireFinite(scores: Scores): Scores {
  if (!scores.every(Number.isFinite)) throw new Error("The model gave NaN or an infinite score, which proves nothing.");
  return scores;
}

export async function scoreAlone(classifier: Classifier, input: TextInput): Promise<Scores> {
  return requireFinite(await classifier.score([input]));
}

const swapsOf = ({ swaps, ends }: Candidates, index: number): Int32Array =>
  swaps.subarray(ends[index - 1] ?? 0, ends[index]);

export interface Case {
  readonly classifier: Classifier;
  readonly prepared: PreparedText;
  readonly decision: Decision;
  readonly label: number;
  /** The unchanged text's. */
  readonly scores: Scores;
}

export class Referee {
  queries = 1;

  /** `attack` is the smallest that the model has confirmed. */
  constructor(
    private readonly matter: Case,
    public attack?: Attack,
  ) {}

  /** Margins for a batch that nothing else has scored. `measure` turns scores into the number that ranks them. */
  async scoreBatch(batch: Candidates, measure: (scores: Scores) => number): Promise<Float32Array> {
    const { classifier, prepared, decision, label } = this.matter;
    const { outputs } = classifier.info;
    const scores = requireFinite(await prepared.score(batch));
    this.queries += batch.ends.length;
    const rowOf = (index: number): Scores => scores.subarray(index * outputs, (index + 1) * outputs);
    const measures = Float32Array.from(batch.ends, (_, index) => measure(rowOf(index)));
    const doubtful = [...batch.ends.keys()].filter((index) => decision.margin(rowOf(index), label) < nearTie);
    await this.examine(batch, doubtful, (index, alone) => {
      measures[index] = measure(alone);
    });
    return measures;
  }

  /** Margins for a native scorer's suspects and samples. Its own `estimates` must agree with the model. */
  async checkEstimates(batch: Candidates, estimates: Float32Array, tolerance: number): Promise<Float32Array> {
    const { decision, label } = this.matter;
    const margins = new Float32Array(batch.ends.length);
    await this.examine(batch, [...batch.ends.keys()], (index, scores) => {
      margins[index] = decision.margin(scores, label);
      this.requireAgreement(estimates[index], margins[index], tolerance);
    });
    return margins;
  }

  /** How each swap might move the margin against the rival that is nearest after `base`. The model must be able to. */
  forecast(base: Int32Array): Promise<Float32Array> {
    const { prepared, decision, label } = this.matter;
    const { rivals, rivalWeights } = decision.rivals(label);
    this.queries++;
    return (prepared.forecast as NonNullable<PreparedText["forecast"]>)(base, (logits) => {
      const rows = Array.from({ length: rivals }, (_, at) =>
        rivalWeights.slice(at * logits.length, (at + 1) * logits.length),
      );
      const leads = rows.map((row) => row.reduce((lead, weight, output) => lead + weight * logits[output], 0));
      return rows[Math.max(leads.indexOf(Math.min(...leads)), 0)];
    });
  }

  requireAgreement(estimate: number, margin: number, tolerance: number): void {
    const { decision, label } = this.matter;
    const clamp = (value: number): number => Math.max(-comparableMargin, Math.min(comparableMargin, value));
    const allowed = tolerance + decision.rivals(label).rivalSlack * Math.exp(comparableMargin);
    if (Math.abs(clamp(estimate) - clamp(margin)) > allowed) {
      throw new Error(`The native scorer gave a margin of ${estimate} and the model ${margin}. Use --black-box.`);
    }
  }

  /** Scores final strings one by one, the smallest candidates first, for as long as they could improve the attack. */
  private async examine(
    batch: Candidates,
    indices: number[],
    use: (index: number, scores: Scores) => void,
  ): Promise<void> {
    const { classifier, prepared, decision, label } = this.matter;
    for (const index of indices.sort((a, b) => swapsOf(batch, a).length - swapsOf(batch, b).length)) {
      const swaps = swapsOf(batch, index);
      if (this.attack && swaps.length >= this.attack.attackDistance) return;
      const input = prepared.table.apply(swaps);
      const scores = await scoreAlone(classifier, input);
      this.queries++;
      use(index, scores);
      if (decision.margin(scores, label) > 0) continue;
      this.attack = {
        attackDistance: swaps.length,
        adversarial: input.text,
        ...(input.pair !== undefined && { adversarialPair: input.pair }),
        adversarialLabel: decision.labels[preferredLabel(decision, scores, label)],
        substitutions: prepared.table.substitutions(swaps),
      };
    }
  }
}

/**
 * Ranks candidates as Equation 7 of the TextVerifier paper does, lowest first, and is positive exactly when the label
 * is kept, as the core expects of a margin.
 */
export function paperImportance({ decision, label, scores: original }: Case): (scores: Scores) => number {
  const before = decision.confidences(original);
  return (scores) => {
    const after = decision.confidences(scores);
    if (decision.margin(scores, label) > 0) return Math.max(after[label], 1e-30);
    const winner = preferredLabel(decision, scores, label);
    return after[label] - (after[winner] - before[winner]) - 2;
  };
}
