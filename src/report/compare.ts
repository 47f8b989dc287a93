import { z } from "zod";
import { parseOptions } from "../engine/options.js";
import { InputError } from "../errors.js";
import { foldName } from "../io/columns.js";
import { isCertified } from "../radius/result.js";
import { differences, type RunHeader } from "../radius/run/header.js";
import { readResults } from "../radius/run/result-file.js";
import type { StoredRow } from "../radius/run/stored-row.js";
import { pairedInterval } from "./paired-change.js";

export const compareOptionsSchema = z.object({
  radius: z.int().nonnegative().optional().describe("Compare only up to this radius, and apply --max-drop at it"),
  maxRegressions: z.int().nonnegative().optional().describe("Gate: the most rows that may be proven to be worse"),
  maxDrop: z.number().min(0).max(1).optional().describe("Gate: the most that certified accuracy may fall, as a share"),
});
export type CompareOptions = z.input<typeof compareOptionsSchema>;

export type RowOutcome = Pick<StoredRow, "status" | "label" | "safeRadius" | "attackDistance">;

export interface PairedRow extends Pick<StoredRow, "index" | "id" | "text" | "pair"> {
  readonly before: RowOutcome;
  readonly after: RowOutcome & Pick<StoredRow, "adversarial" | "adversarialPair">;
}

export interface CertifiedChange {
  readonly radius: number;
  /** Certified accuracy in each run, as a share of the paired rows. */
  readonly before: number;
  readonly after: number;
  readonly change: number;
  /** 95% confidence, taking the rows as a random sample. */
  readonly interval: readonly [low: number, high: number];
  readonly gained: number;
  readonly lost: number;
  /** Of the rows lost, those with an attack within the radius. The others are only unproven. */
  readonly broken: number;
}

export interface Comparison {
  readonly version: 1;
  readonly paired: number;
  /** The second run has an attack within the radius that the first proved. The worst come first. */
  readonly regressions: readonly PairedRow[];
  readonly improvements: readonly PairedRow[];
  /** The bounds overlap, a row failed, or the runs certify different labels for it. */
  readonly undecided: readonly PairedRow[];
  readonly unchanged: number;
  readonly certified: readonly CertifiedChange[];
  readonly warnings: readonly string[];
  readonly gate?: { readonly passed: boolean; readonly failures: readonly string[] };
}

const unbounded = Number.POSITIVE_INFINITY;
const mostRadiiListed = 1000;

/** The range in which the row's true attack distance lies. Distances past `radius` count as none. */
function distanceRange({ status, safeRadius, attackDistance }: RowOutcome, radius: number): [number, number] {
  const clip = (distance: number): number => (distance > radius ? unbounded : distance);
  if (status === "error") return [0, unbounded];
  if (status === "misclassified") return [0, 0];
  // A vacuous row keeps its label, but nothing else was tested.
  if (status === "vacuous") return [clip(1), unbounded];
  if (status === "robust") return [unbounded, unbounded];
  return [clip((safeRadius ?? -1) + 1), clip(attackDistance ?? unbounded)];
}

type Verdict = "regressions" | "improvements" | "undecided" | "unchanged";

function verdictOf({ before, after }: PairedRow, radius: number): Verdict {
  const [[oldLow, oldHigh], [newLow, newHigh]] = [distanceRange(before, radius), distanceRange(after, radius)];
  if (newHigh < oldLow) return "regressions";
  if (oldHigh < newLow) return "improvements";
  const bothVacuous = before.status === "vacuous" && after.status === "vacuous";
  return bothVacuous || (oldLow === oldHigh && newLow === newHigh) ? "unchanged" : "undecided";
}

function changeAt(pairs: readonly PairedRow[], radius: number): CertifiedChange {
  let [kept, gained, lost, broken] = [0, 0, 0, 0];
  for (const { before, after } of pairs) {
    const [was, is] = [isCertified(before, radius), isCertified(after, radius)];
    if (was && is) kept++;
    else if (is) gained++;
    else if (was) lost++;
    if (was && (after.attackDistance ?? unbounded) <= radius) broken++;
  }
  const rows = pairs.length;
  const shares = { before: (kept + lost) / rows, after: (kept + gained) / rows, change: (gained - lost) / rows };
  return { radius, ...shares, interval: pairedInterval(gained, lost, rows), gained, lost, broken };
}

/** From 0 to the first radius that only `robust` rows reach, or to the chosen one. */
function radiiOf(pairs: readonly PairedRow[], chosen: number | undefined): number[] {
  const reach = ({ status, safeRadius }: RowOutcome): number => (status === "robust" ? 0 : (safeRadius ?? 0));
  const deepest = pairs.reduce((most, { before, after }) => Math.max(most, reach(before), reach(after)), 0);
  const last = chosen ?? deepest + 1;
  return [...Array.from({ length: Math.min(last, deepest + 1, mostRadiiListed) }, (_, radius) => radius), last];
}

function checkComparable(paths: readonly string[], [first, second]: readonly RunHeader[]): string[] {
  const differing = differences(first, second);
  const refusal = (what: string): InputError =>
    new InputError(`Cannot compare ${paths.join(" with ")}: they were run with different ${what}`);
  if (differing.includes("data")) throw refusal("data, or read it differently");
  if (differing.includes("synonyms")) throw refusal("synonyms, stop words or protected words");
  if (first.options.targetLabel !== second.options.targetLabel) throw refusal("target labels");
  return [
    ...(differing.includes("decision") ? ["The runs use different thresholds."] : []),
    ...(differing.includes("labels") ? ["The runs map the data's labels differently."] : []),
  ];
}

interface Pairing {
  readonly pairs: PairedRow[];
  /** Rows without a given label, on which the two models disagree. */
  readonly relabelled: Set<PairedRow>;
  /** Why the pairs do not stand for the whole of both runs. */
  readonly gaps: string[];
  readonly warnings: string[];
}

async function pairRows(paths: readonly [string, string]): Promise<Pairing> {
  const runs = await Promise.all(paths.map(readResults));
  const warnings = checkComparable(paths, [runs[0].header, runs[1].header]);
  const outcome = ({ status, label, safeRadius, attackDistance }: StoredRow): RowOutcome => ({
    status,
    label,
    safeRadius,
    attackDistance,
  });
  const earlier = new Map<number, RowOutcome>();
  for await (const row of runs[0].rows) earlier.set(row.index, outcome(row));
  const pairs: PairedRow[] = [];
  const relabelled = new Set<PairedRow>();
  const counts = [earlier.size, 0];
  for await (const row of runs[1].rows) {
    counts[1]++;
    const { index, id, text, pair, adversarial, adversarialPair } = row;
    const before = earlier.get(index);
    if (before === undefined) continue;
    const paired = { index, id, text, pair, before, after: { ...outcome(row), adversarial, adversarialPair } };
    pairs.push(paired);
    const labels = [before.label, row.label].flatMap((label) => (label === null ? [] : foldName(label)));
    if (row.unlabelled && new Set(labels).size > 1) relabelled.add(paired);
  }
  if (pairs.length === 0) throw new InputError(`Cannot compare ${paths.join(" with ")}: they have no row in common`);
  const gaps = runs.flatMap(({ header }, run) => [
    ...(counts[run] < header.data.rows
      ? [`${paths[run]} has only ${counts[run]} of its ${header.data.rows} rows.`]
      : []),
    ...(counts[run] > pairs.length ? [`Rows that only ${paths[run]} has: ${counts[run] - pairs.length}.`] : []),
  ]);
  if (relabelled.size > 0) warnings.push(`Rows without a label on which the predictions differ: ${relabelled.size}.`);
  return { pairs: pairs.sort((first, second) => first.index - second.index), relabelled, gaps, warnings };
}

function gateFailures(comparison: Comparison, { pairs, gaps }: Pairing, options: CompareOptions): string[] {
  const { maxRegressions = unbounded, maxDrop = unbounded, radius } = options;
  const failures = [...gaps];
  // An error proves no regression, so a model that fails on every row would pass without this.
  const failed = pairs.filter(({ before, after }) => after.status === "error" && before.status !== "error").length;
  if (failed > 0) failures.push(`Rows that fail only in the second run: ${failed}.`);
  const regressions = comparison.regressions.length;
  if (regressions > maxRegressions) failures.push(`Proven regressions: ${regressions}, over ${maxRegressions}.`);
  const gated = comparison.certified.filter((entry) => radius === undefined || entry.radius === radius);
  const worst = gated.reduce((least, entry) => (entry.change < least.change ? entry : least));
  if (-worst.change > maxDrop) {
    const drop = Number((-worst.change).toPrecision(3));
    failures.push(`Certified accuracy at radius ${worst.radius} fell by ${drop}, over ${maxDrop}.`);
  }
  return failures;
}

/** Pairs the rows of two result files, which must have the same data and synonyms, and says what changed. */
export async function compareRuns(before: string, after: string, options: CompareOptions = {}): Promise<Comparison> {
  const settings = parseOptions(compareOptionsSchema, options);
  const pairing = await pairRows([before, after]);
  const { pairs, relabelled, gaps, warnings } = pairing;
  const lists: Record<Verdict, PairedRow[]> = { regressions: [], improvements: [], undecided: [], unchanged: [] };
  for (const pair of pairs) {
    lists[relabelled.has(pair) ? "undecided" : verdictOf(pair, settings.radius ?? unbounded)].push(pair);
  }
  const fall = (row: PairedRow): number => (row.before.safeRadius ?? 0) - (row.after.attackDistance ?? 0);
  lists.regressions.sort((first, second) => fall(second) - fall(first));
  const comparison: Comparison = {
    version: 1,
    paired: pairs.length,
    ...lists,
    unchanged: lists.unchanged.length,
    certified: radiiOf(pairs, settings.radius).map((radius) => changeAt(pairs, radius)),
    warnings: [...warnings, ...gaps],
  };
  if ((settings.maxRegressions ?? settings.maxDrop) === undefined) return comparison;
  const failures = gateFailures(comparison, pairing, settings);
  return { ...comparison, gate: { passed: failures.length === 0, failures } };
}
