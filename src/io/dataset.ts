import { extname } from "node:path";
import { z } from "zod";
import { InputError, messageOf } from "../errors.js";
import { type Columns, columnOptionsSchema, findColumns, hasLabelColumn, hasTextColumn } from "./columns.js";
import { type Dialect, delimitedRows, findDialect, sampleLines } from "./delimited.js";
import { LineWindow } from "./line-window.js";
import { streamLines } from "./text-file.js";

export const datasetOptionsSchema = z.object({
  dataFormat: z
    .enum(["csv", "tsv", "jsonl", "lines"])
    .optional()
    .describe("The format of the data, if its name and first lines do not tell"),
  ...columnOptionsSchema.shape,
});
export type DatasetOptions = z.output<typeof datasetOptionsSchema>;

export interface DataRow {
  /** Counts data rows from 0. Empty rows do not count; bad ones do. */
  readonly index: number;
  /** The line of the file on which the row starts, from 1. */
  readonly line: number;
  /** Exactly as in the file. For a bad row, whatever could be read. */
  readonly text: string;
  readonly pair?: string;
  /** Trimmed, and absent if blank. */
  readonly label?: string;
  readonly id?: string;
  /** Present on a bad row: what is wrong with it. */
  readonly fault?: string;
}
type Row = Omit<DataRow, "index">;

/** Streams a CSV, TSV, JSONL or plain-lines file. A bad row is yielded with its `fault`; a bad file throws. */
export async function* readDataset(path: string, options: DatasetOptions = {}): AsyncGenerator<DataRow> {
  const window = new LineWindow(streamLines(path, { lenient: true }));
  try {
    let index = 0;
    for await (const row of rowsOf(path, window, await window.sample(sampleLines), options)) {
      const damaged = [row.text, row.pair, row.label].some((cell) => cell?.includes("\uFFFD"));
      yield { index: index++, ...row, ...(damaged && { fault: "it has bytes that are not UTF-8 text" }) };
    }
  } finally {
    await window.close();
  }
}

function rowsOf(path: string, window: LineWindow, sample: string[], options: DatasetOptions): AsyncGenerator<Row> {
  const filled = sample.filter((line) => line.trim() !== "");
  if (filled.filter((line) => line.includes("\0")).length * 2 > Math.max(filled.length, 1)) {
    throw new InputError(`${path} is not UTF-8 text. Save it as CSV, TSV or JSONL in UTF-8`);
  }
  const format = options.dataFormat ?? extname(path).slice(1).toLowerCase();
  const start = filled[0]?.trim() ?? "";
  if (format === "lines") return plainRows(window);
  if (["xlsx", "xls", "ods", "parquet", "gz", "zip"].includes(format) || (format === "json" && start.startsWith("["))) {
    throw new InputError(`${path} is not a format that can be streamed. Save it as CSV, TSV or JSONL`);
  }
  const isTable = format === "csv" || format === "tsv";
  if (["jsonl", "ndjson", "json"].includes(format) || (!isTable && /^\{\s*"/.test(start))) {
    return jsonRows(path, window, options);
  }
  const numbered = /^\d+$/.test(options.textColumn ?? "");
  const namesText = (cells: readonly string[]): boolean => !numbered && hasTextColumn(cells, options);
  // A title may hold a column's name by chance, so a line that also names the labels is the better header.
  const labelled = findDialect(sample, (cells) => namesText(cells) && hasLabelColumn(cells, options));
  const found = labelled.header ? labelled : findDialect(sample, namesText);
  const isDoubtful = !labelled.header && options.textColumn === undefined && followsRow(sample, found);
  const dialect = isDoubtful ? findDialect(sample) : found;
  // Prose with commas can look like a header, so a file of no known format needs a tab or a label column too.
  const looksLikeTable = labelled.header !== undefined || (dialect.header !== undefined && dialect.delimiter === "	");
  const namesColumns = options.textColumn !== undefined || options.labelColumn !== undefined;
  return isTable || looksLikeTable || namesColumns
    ? tableRows(path, window, dialect, options, numbered)
    : plainRows(window);
}

/** A line right under one as wide as itself is no header under a title: it is a row with a cell such as "question". */
function followsRow(sample: readonly string[], { header, delimiter }: Dialect): boolean {
  const above = header && sample[header.offset - 1]?.split(delimiter).filter((cell) => cell.trim() !== "");
  return header !== undefined && (above?.length ?? 0) >= header.cells.length;
}

async function* plainRows(window: LineWindow): AsyncGenerator<Row> {
  yield* window.filled();
}

async function* tableRows(
  path: string,
  window: LineWindow,
  dialect: Dialect,
  options: DatasetOptions,
  numbered: boolean,
): AsyncGenerator<Row> {
  let columns: Columns | undefined;
  let width = 0;
  for await (const { line, cells, fault } of delimitedRows(window, dialect)) {
    if (columns === undefined) {
      const header = numbered ? cells.map((_, position) => String(position + 1)) : cells;
      columns = findColumns(header, options, `${path}, line ${line}`);
      width = header.length;
      if (!numbered) continue;
    }
    const needed = Math.max(columns.text, columns.pair ?? 0, columns.label ?? 0) + 1;
    const fits = cells.length >= needed && cells.slice(width).every((cell) => cell.trim() === "");
    const problem = fault ?? (fits ? undefined : `it has ${cells.length} cells, and the header has ${width}`);
    yield problem ? { line, text: cells.join(dialect.delimiter), fault: problem } : pick(line, cells, columns);
  }
}

function pick(line: number, cells: readonly unknown[], columns: Columns): Row {
  const [text, pair, label, id] = [columns.text, columns.pair, columns.label, columns.id].map(
    (position) => cells[position ?? -1] ?? undefined,
  );
  const short = (cell: unknown): string | undefined =>
    (typeof cell === "object" ? undefined : String(cell ?? "").trim()) || undefined;
  if (typeof text !== "string") return { line, text: "", id: short(id), fault: "its text is not a string" };
  const row = { line, text, id: short(id) };
  if (pair !== undefined && typeof pair !== "string") return { ...row, fault: "its second text is not a string" };
  if (typeof label === "object") return { ...row, fault: "its label is not a name or a number" };
  return { ...row, pair, label: short(label) };
}

async function* jsonRows(path: string, window: LineWindow, options: DatasetOptions): AsyncGenerator<Row> {
  let anyRead = false;
  let firstFault: string | undefined;
  for await (const { line, text } of window.filled()) {
    const row = jsonRow(line, text, options);
    anyRead ||= row.fault === undefined;
    firstFault ??= row.fault && `${path}, line ${line}: ${row.fault}`;
    yield row;
  }
  // Each line has keys of its own, so a wrong column shows only as a file in which no line can be read.
  if (!anyRead && firstFault) throw new InputError(firstFault);
}

function jsonRow(line: number, text: string, options: DatasetOptions): Row {
  try {
    const value: unknown = JSON.parse(text);
    if (typeof value === "string") return { line, text: value };
    if (typeof value !== "object" || value === null || Array.isArray(value)) throw new Error("it is not an object");
    return pick(line, Object.values(value), findColumns(Object.keys(value), options, "in this object"));
  } catch (error) {
    return { line, text, fault: error instanceof SyntaxError ? "it is not valid JSON" : messageOf(error) };
  }
}
