/** A number for each row index, 0 until it is set. At eight bytes a row, memory stays flat in practice. */
export class RowTable {
  private values = new Float64Array(1024);

  get(index: number): number {
    return this.values[index] ?? 0;
  }

  set(index: number, value: number): void {
    if (index >= this.values.length) {
      const grown = new Float64Array(Math.ceil(index * 1.5));
      grown.set(this.values);
      this.values = grown;
    }
    this.values[index] = value;
  }

  /** The indexes that are set, ascending. */
  *indexes(): Generator<number> {
    for (let index = 0; index < this.values.length; index++) {
      if (this.values[index] !== 0) yield index;
    }
  }
}
