import { stringify } from "csv-stringify/browser/esm/sync";
import type { RunOverview } from "../overview.js";
import {
  csvColumns,
  csvOptions,
  csvRecord,
  type RowDetails,
  rowsInChunk,
  type ShownRow,
  substitutionsOf,
} from "../shown-row.js";
import { badge, box, type Child, duration, element, note } from "./dom.js";
import { card, chooser, embedded, pagedTable } from "./layout.js";
import { textFigures } from "./text-figures.js";
import { attackMarks, markedText } from "./verdict.js";

const longestPlainStretch = 240;
const headings = ["Row", "Status", "Label", "#Safe radius", "#Attack", "Text", "#Time"];

/** A robust row is safe at any radius, however few of its words can change. */
function radiusOf({ status, safeRadius }: ShownRow): number | null {
  if (status === "robust") return Number.MAX_SAFE_INTEGER;
  return status === "vacuous" ? null : safeRadius;
}

/** Rows that the search had no bound for go last in either direction. */
const orders: readonly [name: string, rank?: (row: ShownRow) => number][] = [
  ["Row"],
  ["Smallest radius", (row) => radiusOf(row) ?? Number.MAX_VALUE],
  ["Largest radius", (row) => -(radiusOf(row) ?? -1)],
  ["Slowest", (row) => -row.seconds],
];

/** A run's rows by position. A chunk is parsed when one of its rows is first needed. */
class Rows {
  private readonly chunks: ShownRow[][] = [];
  private readonly searchTexts: string[] = [];

  constructor(private readonly run: number) {}

  at(position: number): ShownRow {
    const number = Math.floor(position / rowsInChunk);
    this.chunks[number] ??= embedded(`rows-${this.run}-${number}`);
    return this.chunks[number][position % rowsInChunk];
  }

  detailsAt(position: number): RowDetails {
    return embedded<RowDetails[]>(`details-${this.run}-${Math.floor(position / rowsInChunk)}`)[position % rowsInChunk];
  }

  holds(position: number, query: string): boolean {
    const { index, id, text, pair, label, message, swaps = [] } = this.at(position);
    this.searchTexts[position] ??= [id, text, pair, label, message, ...swaps.map((swap) => swap[3])]
      .join("\n")
      .toLowerCase();
    return this.searchTexts[position].includes(query) || String(index) === query;
  }
}

function cellsOf(row: ShownRow, open: () => void): Child[] {
  const changedTo = row.status === "misclassified" ? row.predicted : row.adversarialLabel;
  return [
    element(
      "button",
      { className: "link", ariaLabel: `Show row ${row.index}`, onclick: open },
      row.id ?? String(row.index),
    ),
    badge(row.status),
    box("", row.label, changedTo && note(`→\u00a0${changedTo}`)),
    row.status === "robust" ? "any" : String(radiusOf(row) ?? "–"),
    String(row.attackDistance ?? "–"),
    box("", markedText(row, attackMarks(substitutionsOf(row)), longestPlainStretch), row.message && note(row.message)),
    duration(row.seconds),
  ];
}

function download(name: string, rows: readonly ShownRow[]): void {
  const records = rows.map((row) => csvRecord(row, name));
  const csv = stringify(records, { ...csvOptions, columns: csvColumns, header: true });
  const href = URL.createObjectURL(new Blob(["\ufeff", csv], { type: "text/csv" }));
  element("a", { href, download: `${name}.csv` }).click();
  URL.revokeObjectURL(href);
}

/** One text's figures, and the table that chooses the text. */
export function textSections({ name, summary, example }: RunOverview, run: number): HTMLElement[] {
  if (summary.rows === 0) return [];
  const rows = new Rows(run);
  const figures = box("", textFigures(rows.at(example), rows.detailsAt(example)));
  const oneText = card("One text", "Choose a row in the table below to see it here.", figures);
  oneText.tabIndex = -1;
  function open(position: number): void {
    figures.replaceChildren(textFigures(rows.at(position), rows.detailsAt(position)));
    oneText.focus();
  }

  const statuses = Object.entries(summary.statuses).flatMap(([status, found]) => (found > 0 ? [status] : []));
  const choice = { query: "", status: 0, order: 0 };
  const listing = box("");
  let listed: number[] = [];
  function list(change: Partial<typeof choice> = {}): void {
    const { query, status, order } = Object.assign(choice, change);
    const [, rank] = orders[order];
    listed = Array.from({ length: summary.rows }, (_, position) => position);
    if (query !== "") listed = listed.filter((position) => rows.holds(position, query));
    if (status > 0) listed = listed.filter((position) => rows.at(position).status === statuses[status - 1]);
    if (rank) listed.sort((first, second) => rank(rows.at(first)) - rank(rows.at(second)));
    const cellsAt = (place: number): Child[] => cellsOf(rows.at(listed[place]), () => open(listed[place]));
    listing.replaceChildren(pagedTable(headings, listed.length, cellsAt));
  }
  list();

  const search = element("input", { type: "search", placeholder: "Search texts", ariaLabel: "Search texts" });
  search.oninput = () => list({ query: search.value.trim().toLowerCase() });
  const orderNames = orders.map(([order]) => order);
  const listedRows = (): ShownRow[] => listed.map((position) => rows.at(position));
  const controls = box(
    "controls",
    search,
    chooser("Status", ["all", ...statuses], (status) => list({ status })),
    chooser("Sort", orderNames, (order) => list({ order })),
    element("button", { onclick: () => download(name, listedRows()) }, "Download CSV"),
  );
  return [oneText, card("Texts", "Each text with the smallest attack that was found.", controls, listing)];
}
