import { createHash } from "node:crypto";
import { statSync } from "node:fs";
import { z } from "zod";
import { InputError } from "../../errors.js";
import { type DataRow, datasetOptionsSchema, readDataset } from "../../io/dataset.js";
import { hashFile } from "../../io/text-file.js";
import { mostTextLength, type RadiusRequest } from "../search-options.js";
import type { RunHeader } from "./header.js";
import type { LabelMatcher } from "./labels.js";
import { mostRows, type RunOptions } from "./options.js";
import { sampler } from "./sample.js";

/** A CSV, TSV, JSONL or plain-lines file, or the rows themselves. */
export type RunData = string | readonly (string | Omit<RadiusRequest, "index">)[];

export type SelectedRow = Omit<DataRow, "line">;

/** A column with more different values than this holds no labels, and counting them all would take memory. */
const mostLabels = 100_000;
const excerptLength = 1000;

/** The rows that a run takes from its data, with the model's labels. */
export class Selection {
  /** The rows of each label; the key of rows without one is undefined. */
  private readonly groups = new Map<string | undefined, number>();
  size = 0;
  hasLabels = false;

  private constructor(
    private readonly data: RunData,
    private readonly options: RunOptions,
    private readonly matcher: LabelMatcher,
  ) {}

  /** Reads the data once, so that a wrong column or label is refused before any work is done. */
  static async of(data: RunData, options: RunOptions, matcher: LabelMatcher): Promise<Selection> {
    const stats = typeof data === "string" ? statSync(data, { throwIfNoEntry: false }) : undefined;
    if (stats && !stats.isFile()) throw new InputError(`Cannot read ${data}: it is not an ordinary file`);
    const selection = new Selection(data, options, matcher);
    await selection.count();
    return selection;
  }

  async *rows(): AsyncGenerator<SelectedRow> {
    const { sample, seed } = this.options;
    const takes = sample === undefined ? undefined : sampler(this.groups, sample, seed);
    for await (const given of this.givenRows()) {
      const { line, ...row } = this.matched(given);
      if (takes && (row.fault !== undefined || !takes(row.label, row.index))) continue;
      yield row.fault === undefined ? row : { ...row, fault: `${this.placeOf(given)}${row.fault}` };
    }
  }

  async describe(): Promise<RunHeader["data"]> {
    const { data, size: rows } = this;
    const options = datasetOptionsSchema.parse(this.options);
    if (typeof data === "string") return { name: data, hash: await hashFile(data), rows, options };
    const hash = createHash("sha256");
    for (const row of data) hash.update(JSON.stringify(row ?? null));
    return { name: "texts", hash: hash.digest("hex"), rows, options };
  }

  private async count(): Promise<void> {
    const labels = new Map<string, { rows: number; place: string }>();
    for await (const row of this.givenRows()) {
      if (++this.size > mostRows) throw new InputError(`The data has over ${mostRows} rows. Split it, or pass --limit`);
      if (row.fault !== undefined) continue;
      const { label, fault } = this.matched(row);
      if (fault === undefined) this.groups.set(label, (this.groups.get(label) ?? 0) + 1);
      if (row.label === undefined) continue;
      const count = labels.get(row.label) ?? { rows: 0, place: this.placeOf(row) };
      count.rows++;
      if (labels.size < mostLabels) labels.set(row.label, count);
    }
    this.matcher.check(labels);
    this.hasLabels = labels.size > 0;
    const usable = [...this.groups.values()].reduce((total, rows) => total + rows, 0);
    if (this.options.sample !== undefined) this.size = Math.min(this.options.sample, usable);
    if (this.size === 0) throw new InputError(`${typeof this.data === "string" ? this.data : "The data"} has no rows`);
  }

  private async *givenRows(): AsyncGenerator<DataRow> {
    for await (const row of typeof this.data === "string" ? readDataset(this.data, this.options) : listed(this.data)) {
      yield withinLimit(row);
      if (row.index + 1 === this.options.limit) return;
    }
  }

  private matched(row: DataRow): DataRow {
    if (row.label === undefined || row.fault !== undefined) return row;
    const label = this.matcher.match(row.label);
    return label === undefined ? { ...row, fault: this.matcher.complaint([row.label]) } : { ...row, label };
  }

  private placeOf({ line }: DataRow): string {
    return typeof this.data === "string" ? `${this.data}, line ${line}: ` : "";
  }
}

/** The result file keeps only the start of such a text. */
function withinLimit(row: DataRow): DataRow {
  if (Math.max(row.text.length, row.pair?.length ?? 0) <= mostTextLength) return row;
  const [text, pair] = [row.text.slice(0, excerptLength), row.pair?.slice(0, excerptLength)];
  return { ...row, text, pair, fault: row.fault ?? `the text is over the limit of ${mostTextLength} characters` };
}

const nameSchema = z.union([z.string(), z.number(), z.boolean()]).transform(String).nullish();
const listedRowSchema = z.object({ text: z.string(), pair: z.string().nullish(), label: nameSchema, id: nameSchema });

function* listed(rows: Exclude<RunData, string>): Generator<DataRow> {
  for (const [index, row] of rows.entries()) {
    const { data, error } = listedRowSchema.safeParse(typeof row === "string" ? { text: row } : row);
    const [pair, label, id] = [data?.pair, data?.label, data?.id].map((field) => field ?? undefined);
    yield { index, line: index + 1, text: data?.text ?? "", pair, label, id, fault: error && z.prettifyError(error) };
  }
}
