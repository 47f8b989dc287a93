// Assertions, multiplied out into cases: a disjunction of conjunctions of linear inequalities.
import type { Declarations, Variable } from "./declarations.js";
import {
  compare,
  doubleAbove,
  doubleBelow,
  inverse,
  nearestDouble,
  negated,
  type Rational,
  signOf,
  times,
  zero,
} from "./rational.js";
import { type Expression, Fault, isList, type List, quoted, requireOperands } from "./syntax.js";
import { difference, type LinearForm, linearForm } from "./terms.js";

const mostCases = 2 ** 16;
/** Over all cases. */
const mostInequalities = 2 ** 23;
/** Coefficients within this of 1, either way, lose nothing but a rounding as doubles. */
const widestScale = 1e300;

/** An input is at least (`lower`) or at most `value`. */
export interface InputBound {
  readonly kind: "lower" | "upper";
  readonly input: number;
  readonly value: Rational;
  readonly strict: boolean;
  /** The double nearest to `value` that meets the bound. */
  readonly inward: number;
}

/** The sum of coefficient × output is at most `bound`. */
export interface OutputInequality {
  readonly kind: "outputs";
  readonly terms: readonly { readonly output: number; readonly coefficient: Rational }[];
  readonly bound: Rational;
  readonly strict: boolean;
}

export type Inequality = InputBound | OutputInequality;
/** With no case it is false; with an empty one, true. */
export type Cases = (readonly Inequality[])[];

function requireInRange(value: Rational, least: number, place: List): void {
  const magnitude = Math.abs(nearestDouble(value));
  if (magnitude < least || magnitude > widestScale) {
    throw new Fault(
      place,
      `this comparison has a number that is not between ${1 / widestScale} and ${widestScale} in size`,
    );
  }
}

function inputBound(input: Variable, coefficient: Rational, bound: Rational, strict: boolean, place: List): InputBound {
  const value = times(bound, inverse(coefficient));
  requireInRange(value, 0, place);
  return signOf(coefficient) > 0
    ? { kind: "upper", input: input.index, value, strict, inward: doubleBelow(value, strict) }
    : { kind: "lower", input: input.index, value, strict, inward: doubleAbove(value, strict) };
}

/** form ≤ 0, or < when strict. */
function atMostZero({ constant, coefficients }: LinearForm, strict: boolean, place: List): Cases {
  const entries = [...coefficients];
  if (entries.length === 0) return compare(zero, constant) >= Number(strict) ? [[]] : [];
  const bound = negated(constant);
  const input = entries.find(([variable]) => variable.side === "input");
  if (input && entries.length === 1) return [[inputBound(...input, bound, strict, place)]];
  if (input) {
    const [other] = entries.filter((entry) => entry !== input)[0];
    throw new Fault(place, `this comparison ties ${input[0].name} to ${other.name}, but inputs must lie in boxes`);
  }
  requireInRange(bound, 0, place);
  for (const [, coefficient] of entries) requireInRange(coefficient, 1 / widestScale, place);
  const terms = entries.map(([{ index }, coefficient]) => ({ output: index, coefficient }));
  return [[{ kind: "outputs", terms, bound, strict }]];
}

const sizeOf = (cases: Cases): number => cases.reduce((size, each) => size + each.length, 0);

function requireFew(cases: number, inequalities: number, place: { offset: number }): void {
  if (cases <= mostCases && inequalities <= mostInequalities) return;
  const limit = cases > mostCases ? `${mostCases} cases` : `${mostInequalities} inequalities`;
  throw new Fault(place, `multiplied out, the property is over the limit of ${limit}`);
}

/** Takes its operands one at a time, so that it refuses before it holds too much. */
export class Conjunction {
  private readonly common: Inequality[] = [];
  private choices: Cases = [[]];
  private choicesSize = 0;

  add(cases: Cases, place: { offset: number }): void {
    const isPlain = cases.length === 1;
    const count = this.choices.length * cases.length;
    if (isPlain) for (const inequality of cases[0]) this.common.push(inequality);
    else this.choicesSize = this.choicesSize * cases.length + sizeOf(cases) * this.choices.length;
    requireFew(count, this.choicesSize + count * this.common.length, place);
    if (!isPlain) this.choices = this.choices.flatMap((choice) => cases.map((each) => choice.concat(each)));
  }

  cases(): Cases {
    return this.choices.map((choice) => this.common.concat(choice));
  }
}

function allOf<Operand>(operands: readonly Operand[], casesOf: (operand: Operand) => Cases, place: List): Cases {
  const conjunction = new Conjunction();
  for (const operand of operands) conjunction.add(casesOf(operand), place);
  return conjunction.cases();
}

function anyOf<Operand>(operands: readonly Operand[], casesOf: (operand: Operand) => Cases, place: List): Cases {
  const union: Cases = [];
  let size = 0;
  for (const operand of operands) {
    const cases = casesOf(operand);
    size += sizeOf(cases);
    requireFew(union.length + cases.length, size, place);
    for (const each of cases) union.push(each);
  }
  return union;
}

/** Each comparison and its negation. */
const opposites = new Map([
  ["<", ">="],
  ["<=", ">"],
  [">", "<="],
  [">=", "<"],
  ["=", "!="],
  ["==", "!="],
  ["!=", "="],
  ["distinct", "="],
]);

function comparison(relation: string, a: LinearForm, b: LinearForm, place: List): Cases {
  const by = (other: string): Cases => comparison(other, a, b, place);
  if (relation === "=" || relation === "==") return allOf(["<=", ">="], by, place);
  if (relation === "!=" || relation === "distinct") return anyOf(["<", ">"], by, place);
  const form = relation[0] === "<" ? difference(a, b, place) : difference(b, a, place);
  return atMostZero(form, relation.length === 1, place);
}

/** The cases in which a formula is `wanted`. */
export function casesOf(formula: Expression, declarations: Declarations, wanted = true): Cases {
  if (!isList(formula)) {
    if (formula.text === "true" || formula.text === "false") return formula.text === String(wanted) ? [[]] : [];
    throw new Fault(formula, `expected a comparison, but found ${quoted(formula.text)}`);
  }
  const { head, operands } = formula;
  const [all, any] = wanted ? [allOf, anyOf] : [anyOf, allOf];
  if (head === "and" || head === "or") {
    requireOperands(formula, 1);
    return (head === "and" ? all : any)(operands, (operand) => casesOf(operand, declarations, wanted), formula);
  }
  if (head === "not") {
    requireOperands(formula, 1, 1);
    return casesOf(operands[0], declarations, !wanted);
  }
  if (head === "=>") {
    requireOperands(formula, 2, 2);
    return any([0, 1], (at) => casesOf(operands[at], declarations, at === 0 ? !wanted : wanted), formula);
  }
  const opposite = opposites.get(head);
  if (opposite === undefined) throw new Fault(formula, `expected and, or or a comparison, but found ${quoted(head)}`);
  // As in SMT-LIB, (<= a b c) is a chain.
  requireOperands(formula, 2, opposite === "=" ? 2 : undefined);
  const forms = operands.map((operand) => linearForm(operand, declarations));
  const links = forms.slice(1).map((form, at) => [forms[at], form]);
  return all(links, ([a, b]) => comparison(wanted ? head : opposite, a, b, formula), formula);
}
