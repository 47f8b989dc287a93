import type { OutputConstraint, Query } from "../boxes/query.js";
import { InputError } from "../errors.js";
import { exactCase, outputConstraint, queryBox, satisfies } from "./cases.js";
import { Declarations, type Tensor } from "./declarations.js";
import { type Cases, Conjunction, casesOf, type OutputInequality } from "./formula.js";
import { Fault, type List, lineAndColumn, parseLists, quoted, requireOperands, requireWord } from "./syntax.js";

/** SMT-LIB commands that say nothing about the property. */
const ignored = new Set(["set-logic", "set-info", "set-option", "check-sat", "get-model", "exit"]);

/** The solver holds a coefficient for each output, in each constraint of each case. */
const mostCoefficients = 2 ** 24;

/** A VNN-LIB property, as read. */
export interface Property {
  /** Cases whose box is empty are left out. */
  readonly query: Query;
  readonly inputs: number;
  readonly outputs: number;
  /** What a 2.0 property declares. */
  readonly tensors?: { readonly input: Tensor; readonly output: Tensor };
  /** Whether a point, with these outputs, meets the assertions in exact arithmetic. */
  isSatisfiedBy(inputs: readonly number[], outputs: readonly number[]): boolean;
}

function requireVersion(command: List): void {
  requireOperands(command, 1, 1);
  const version = requireWord(command.operands[0], "a version");
  if (!/^<?[12]\.\d+>?$/.test(version.text)) {
    throw new Fault(version, `version ${quoted(version.text)} is not supported: use <2.0>, or no version for 1.0`);
  }
}

function obey(command: List, declarations: Declarations, assertions: Conjunction): void {
  if (command.head === "assert") {
    requireOperands(command, 1, 1);
    assertions.add(casesOf(command.operands[0], declarations), command);
  } else if (command.head === "declare-const") {
    declarations.declareConstant(command);
  } else if (command.head === "declare-network") {
    declarations.declareNetwork(command);
  } else if (command.head === "vnnlib-version") {
    requireVersion(command);
  } else if (!ignored.has(command.head)) {
    throw new Fault(command, `expected a declaration or an assertion, but found ${quoted(command.head)}`);
  }
}

function propertyOf(cases: Cases, { variables, tensors: { input, output } }: Declarations): Property {
  const arithmetic = input?.type === "float32" || output?.type === "float32" ? "float32" : "real";
  const outputs = variables.output.length;
  const exactCases = cases.flatMap((inequalities) => exactCase(inequalities, variables.input, arithmetic) ?? []);
  const inequalities = exactCases.flatMap((exact) => exact.outputs);
  if (inequalities.length * outputs > mostCoefficients) {
    throw new Fault(
      { offset: 0 },
      `multiplied out, the property is over the limit of ${mostCoefficients} coefficients`,
    );
  }
  const constraints = new Map<OutputInequality, OutputConstraint>(
    [...new Set(inequalities)].map((inequality) => [inequality, outputConstraint(inequality, outputs)]),
  );
  const queryCases = exactCases.map((exact) => ({
    ...queryBox(exact),
    constraints: exact.outputs.flatMap((inequality) => constraints.get(inequality) ?? []),
  }));
  return {
    query: { cases: queryCases, arithmetic, sizes: { inputs: variables.input.length, outputs } },
    inputs: variables.input.length,
    outputs,
    tensors: input && output && { input, output },
    isSatisfiedBy: (point, values) => exactCases.some((exact) => satisfies(exact, point, values)),
  };
}

/** Reads VNN-LIB 1.0 or 2.0. A fault is an `InputError` that gives `fileName`, the line and the column. */
export function parseVnnlib(text: string, fileName = "The property"): Property {
  const declarations = new Declarations();
  const assertions = new Conjunction();
  try {
    parseLists(text, (command) => obey(command, declarations, assertions));
    declarations.complete({ offset: text.length });
    return propertyOf(assertions.cases(), declarations);
  } catch (error) {
    if (!(error instanceof Fault)) throw error;
    const { line, column } = lineAndColumn(text, error.offset);
    throw new InputError(`${fileName}, line ${line}, column ${column}: ${error.message}`);
  }
}
