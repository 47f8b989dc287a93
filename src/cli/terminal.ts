import { styleText } from "node:util";

/** Controls, line separators and the marks that reorder text. */
const unprintable = /[\p{Cc}\u2028\u2029\u202A-\u202E\u2066-\u2069]/gu;
const shortEscapes: Record<string, string> = { "\n": "\\n", "\r": "\\r", "\t": "\\t" };

/** Users' text on one line, with nothing that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(
    unprintable,
    (mark) => shortEscapes[mark] ?? `\\u${mark.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
}

/** The same for a message of several lines. */
export function printableLines(text: string): string {
  return text.split("\n").map(printable).join("\n");
}

/** One line of JSON. It parses to the same value, and is as safe for a terminal as `printable`. */
export function printJson(value: unknown): void {
  console.log(printable(JSON.stringify(value)));
}

/** Colours text for standard output, if that is a terminal that wants it. */
export function paint(style: Parameters<typeof styleText>[0], text: string): string {
  return process.stdout.isTTY && process.stdout.hasColors() ? styleText(style, text) : text;
}

/** The rows as lines, with each column aligned on the right. */
export function aligned(rows: readonly (readonly (string | number)[])[]): string[] {
  const table = rows.map((cells) => cells.map(String));
  const widths = table[0].map((_, column) => Math.max(...table.map((cells) => cells[column].length)));
  return table.map((cells) => cells.map((cell, column) => cell.padStart(widths[column] + 2)).join(""));
}

export function warn(message: string): void {
  console.error(`warning: ${printable(message)}`);
}
