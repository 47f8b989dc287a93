import { Builder } from "./builder.js";

const int8Type = 3;
const largestInt8 = 127;
/** Keeps a row of zeros from being divided by zero. */
const leastScale = 1e-20;

/** Builds a graph whose dense layers run in 8 bits, several times faster. It may order candidates, but never clear one. */
export class QuantisedBuilder extends Builder {
  override dense(name: string, input: string, outputs: number | undefined, inputs = this.architecture.width): string {
    const product = this.multiply(input, this.weight(`${name}.weight`, [outputs, inputs]), true);
    return this.node("Add", [product, this.weight(`${name}.bias`, [outputs])]);
  }

  /** The rows times a constant matrix. The runtime works out the 8-bit matrix once, when it folds constants. */
  multiply(rows: string, matrix: string, isTransposed = false): string {
    const columnScales = this.node("Div", [this.largest(matrix, isTransposed ? 1 : 0), this.scalar(largestInt8)]);
    const rounded = this.node("Cast", [this.node("Round", [this.node("Div", [matrix, columnScales])])], {
      to: int8Type,
    });
    // The runtime gives all rows one scale, which would round the small ones away.
    const rowScales = this.largest(rows, 1);
    const product = this.node("com.microsoft.DynamicQuantizeMatMul", [
      this.node("Div", [rows, rowScales]),
      isTransposed ? this.transpose(rounded, [1, 0]) : rounded,
      this.reshape(columnScales, [-1]),
    ]);
    return this.node("Mul", [product, rowScales]);
  }

  private largest(matrix: string, axis: number): string {
    const largest = this.node("ReduceMax", [this.node("Abs", [matrix]), this.integers([axis])]);
    return this.node("Add", [largest, this.scalar(leastScale)]);
  }
}
