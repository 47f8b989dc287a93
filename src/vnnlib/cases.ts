// From a property's exact cases to the doubles of a query, and back for a witness.
import type { Arithmetic, OutputConstraint, QueryCase } from "../boxes/query.js";
import type { Variable } from "./declarations.js";
import type { Inequality, InputBound, OutputInequality } from "./formula.js";
import {
  compare,
  decimalOf,
  doubleAbove,
  doubleBelow,
  fromDecimal,
  fromDouble,
  nearestDouble,
  plus,
  type Rational,
  signOf,
  times,
  zero,
} from "./rational.js";
import { Fault } from "./syntax.js";

/** A case that is not empty, with the tightest bounds on each input. */
export interface ExactCase {
  readonly lower: InputBound[];
  readonly upper: InputBound[];
  readonly outputs: OutputInequality[];
}

function meets(value: Rational, bound: InputBound): boolean {
  return (bound.kind === "lower" ? compare(value, bound.value) : compare(bound.value, value)) >= Number(bound.strict);
}

function isEmpty(lower?: InputBound, upper?: InputBound): boolean {
  if (!lower || !upper || lower.inward <= upper.inward) return false;
  return compare(upper.value, lower.value) < Number(lower.strict || upper.strict);
}

/** In a float32 property, ends that round to the same float32 mean that value: X = 0.1 is no contradiction. */
function pinToFloat({ lower, upper }: ExactCase, input: number): void {
  const ends = [lower[input], upper[input]];
  if (!ends.every((end) => end && !end.strict)) return;
  const [least, most] = ends.map((end) => Math.fround(end.inward));
  if (least !== most || !Number.isFinite(least)) return;
  [lower[input], upper[input]] = ends.map((end) => ({ ...end, value: fromDouble(least), inward: least }));
}

/** Undefined if the bounds of some input contradict each other. Otherwise every input must have both. */
export function exactCase(
  inequalities: readonly Inequality[],
  inputs: readonly Variable[],
  arithmetic: Arithmetic,
): ExactCase | undefined {
  const found: ExactCase = { lower: Array(inputs.length), upper: Array(inputs.length), outputs: [] };
  for (const inequality of inequalities) {
    if (inequality.kind === "outputs") {
      found.outputs.push(inequality);
    } else {
      const earlier = found[inequality.kind][inequality.input];
      if (!earlier || !meets(earlier.value, inequality)) found[inequality.kind][inequality.input] = inequality;
    }
  }
  if (arithmetic === "float32") for (const { index } of inputs) pinToFloat(found, index);
  if (inputs.some(({ index }) => isEmpty(found.lower[index], found.upper[index]))) return undefined;
  for (const input of inputs) {
    const missing = (["lower", "upper"] as const).filter((kind) => !found[kind][input.index]);
    if (missing.length > 0)
      throw new Fault(input, `${input.name} is unbounded: it has no ${missing.join(" or ")} bound`);
  }
  return found;
}

/** Opposite coefficients compare two outputs, which a softmax keeps exactly. Rounding must not make others look so. */
function coefficientsAsDoubles(exact: readonly Rational[]): number[] {
  const nearest = exact.map(nearestDouble);
  const excess = exact.length === 2 && nearest[0] === -nearest[1] ? signOf(plus(exact[0], exact[1])) : 0;
  return excess === 0 ? nearest : exact.map((value) => (excess > 0 ? doubleAbove : doubleBelow)(value, false));
}

export function outputConstraint({ terms, bound, strict }: OutputInequality, outputs: number): OutputConstraint {
  const coefficients = new Float64Array(outputs);
  const doubles = coefficientsAsDoubles(terms.map(({ coefficient }) => coefficient));
  for (const [index, { output }] of terms.entries()) coefficients[output] = doubles[index];
  // A tiny bound must not become 0: no probability is at most 0, but some are at most 1e-400.
  return { coefficients, bound: nearestDouble(bound) || signOf(bound) * Number.MIN_VALUE, strict };
}

/**
 * Each end is the nearest double inside the exact box, so that a witness is inside too. A proof widens every end by
 * more than that. A side that holds no double gets the two around it.
 */
export function queryBox({ lower, upper }: ExactCase): Omit<QueryCase, "constraints"> {
  return {
    lower: Float64Array.from(lower, ({ inward }, input) => Math.min(inward, upper[input].inward)),
    upper: Float64Array.from(upper, ({ inward }, input) => Math.max(inward, lower[input].inward)),
  };
}

/** A witness is read either as its float32 values or as the decimals that are printed for them. */
function liesBetween(value: number, lower: InputBound, upper: InputBound): boolean {
  if (lower.inward <= value && value <= upper.inward) return true;
  const printed = decimalOf(String(value));
  return printed !== undefined && [lower, upper].every((bound) => meets(fromDecimal(printed), bound));
}

function holds({ terms, bound, strict }: OutputInequality, outputs: readonly number[]): boolean {
  if (!terms.every(({ output }) => Number.isFinite(outputs[output]))) return false;
  const total = terms.reduce((sum, term) => plus(sum, times(term.coefficient, fromDouble(outputs[term.output]))), zero);
  return compare(bound, total) >= Number(strict);
}

/** Whether a point and its outputs meet the case, with no rounding. */
export function satisfies(exact: ExactCase, inputs: readonly number[], outputs: readonly number[]): boolean {
  return (
    exact.lower.every((lower, input) => liesBetween(inputs[input], lower, exact.upper[input])) &&
    exact.outputs.every((inequality) => holds(inequality, outputs))
  );
}
