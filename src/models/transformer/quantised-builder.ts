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
    // Every value that is folded stays in memory until the graph is open, so none may be as large as the matrix.
    const largestOfColumns = this.reshape(this.largest(matrix, isTransposed ? 1 : 0), [-1]);
    const columnScales = this.node("Div", [largestOfColumns, this.scalar(largestInt8)]);
    const zeros = this.node("Cast", [this.node("Mul", [columnScales, this.scalar(0)])], { to: int8Type });
    const rounded = this.node("QuantizeLinear", [matrix, columnScales, zeros], { axis: isTransposed ? 0 : 1 });
    // The runtime gives all rows one scale, which would round the small ones away.
    const rowScales = this.largest(rows, 1);
    const product = this.node("com.microsoft.DynamicQuantizeMatMul", [
      this.node("Div", [rows, rowScales]),
      isTransposed ? this.transpose(rounded, [1, 0]) : rounded,
      columnScales,
    ]);
    return this.node("Mul", [product, rowScales]);
  }

  private largest(matrix: string, axis: number): string {
    const [most, least] = ["ReduceMax", "ReduceMin"].map((reduce) =>
      this.node(reduce, [matrix, this.integers([axis])]),
    );
    return this.node("Max", [most, this.node("Neg", [least]), this.scalar(leastScale)]);
  }
}
