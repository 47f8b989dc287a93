/** A stream of lines that can be read ahead of its position, so that a format is chosen without opening a file twice. */
export class LineWindow {
  private readonly ahead: string[] = [];
  /** The number of the next line, from 1. */
  line = 1;

  constructor(private readonly lines: AsyncGenerator<string>) {}

  /** The line `offset` past the position, if there is one. */
  async peek(offset = 0): Promise<string | undefined> {
    while (this.ahead.length <= offset) {
      const next = await this.lines.next();
      if (next.done) return undefined;
      this.ahead.push(next.value);
    }
    return this.ahead[offset];
  }

  /** Up to `count` lines from the position, which stays where it is. */
  async sample(count: number): Promise<string[]> {
    await this.peek(count - 1);
    return this.ahead.slice(0, count);
  }

  /** Moves past lines that were peeked at. */
  skip(count: number): void {
    this.ahead.splice(0, count);
    this.line += count;
  }

  /** The remaining lines that are not blank. */
  async *filled(): AsyncGenerator<{ line: number; text: string }> {
    for (let text = await this.peek(); text !== undefined; text = await this.peek()) {
      if (text.trim() !== "") yield { line: this.line, text };
      this.skip(1);
    }
  }

  async close(): Promise<void> {
    await this.lines.return(undefined);
  }
}
