// Synonym tables, lists of words and lists of pairs, in the forms that people save them.
import { InputError } from "../errors.js";
import { type DelimitedRow, readDelimited } from "../io/delimited.js";
import { parseJson } from "../io/json.js";
import { readText, streamLines, streamText } from "../io/text-file.js";
import { checkWordCount } from "./source.js";

const limits = { mostBytes: 256 * 2 ** 20 };
/** No word of the first kind is a synonym of one of the second, so a row of data is never taken for the header. */
const wordHeading = /^(?:words?|terms?|tokens?|keys?|source|original|headword|lemma|from|word ?_?1)$/i;
const synonymHeading =
  /^(?:syn(?:onym)?|replacement|substitut(?:e|ion)|alternative|candidate|neighbou?r|target|to|word ?_?2)s?[ _]?\d*$/i;
/** The header of a list has no second column to confirm it, so "from" and "key" are words there. */
const listHeading = /^(?:stop[ _]?|protected[ _]?)?(?:word|term|token)s?$/i;
/** A word and two or more numbers, or word2vec's first line: the counts of words and dimensions. */
const vectorLine = /^(?:\d+ \d+|[^\s,;]+(?:[ \t]+[-+]?[\d.]+(?:e[-+]?\d+)?){2}(?:[ \t][-+\d.e \t]*)?|, [-+\d.e ]+)$/i;
const number = /^[-+]?(?:\d*[.,])?\d+(?:e[-+]?\d+)?%?$/i;
const decimal = /^[-+]?\d*\.\d+$/;

/** The start of the first line that is not blank. */
async function opening(path: string): Promise<string> {
  for await (const piece of streamText(path, { lenient: true })) {
    const line = piece.match(/\S.*/)?.[0];
    if (line !== undefined) return line.trimEnd();
  }
  return "";
}

export async function holdsVectors(path: string): Promise<boolean> {
  return vectorLine.test(await opening(path));
}

const readJson = async (path: string): Promise<unknown> => parseJson(await readText(path, limits), path);

/** The rows with their cells trimmed. A list with a broken row is refused, since the radius is relative to all of it. */
async function* soundRows(path: string, isHeader: (cells: readonly string[]) => boolean): AsyncGenerator<DelimitedRow> {
  for await (const { line, cells, fault } of readDelimited(path, { ...limits, isHeader })) {
    if (fault !== undefined) throw new InputError(`${path}, line ${line}: ${fault}`);
    yield { line, cells: cells.map((cell) => cell.trim()) };
  }
}

const columnOf = (cells: readonly string[], heading: RegExp): number =>
  cells.findIndex((cell) => heading.test(cell.trim()));

const isTableHeader = (cells: readonly string[]): boolean =>
  columnOf(cells, wordHeading) >= 0 && columnOf(cells, synonymHeading) >= 0;

/** A cell may hold a list: `fine; great`, `fine|great` or `['fine', 'great']`. Decimals in it are scores. */
function itemsOf(cell: string): string[] {
  const bracketed = /^\[(.*)\]$/s.exec(cell);
  const items = (bracketed?.[1] ?? cell).split(/[,;|\n]/).map((item) => item.trim());
  const unquoted = bracketed ? items.map((item) => item.replace(/^(["'])(.*)\1$/, "$2")) : items;
  return unquoted.filter((item) => item !== "" && !decimal.test(item));
}

type Entry = [word: string, synonyms: string[]];
type EntryReader = (row: DelimitedRow) => Entry;

/** Columns with other names are ignored, and those with no name after the word's hold synonyms. */
function underHeader(header: readonly string[]): EntryReader {
  const wordColumn = columnOf(header, wordHeading);
  const holdsSynonyms = (column: number): boolean =>
    header[column] ? synonymHeading.test(header[column]) : column > wordColumn;
  return ({ cells }) => [cells[wordColumn] ?? "", cells.filter((_, column) => holdsSynonyms(column)).flatMap(itemsOf)];
}

/** The word comes first. From the third on, a column that starts with a number holds scores. */
function withoutHeader(firstRow: readonly string[], path: string): EntryReader {
  const holdsScores = firstRow.map((cell, column) => column >= 2 && number.test(cell));
  return ({ line, cells }) => {
    const stray = cells.find((cell, column) => holdsScores[column] && cell !== "" && !number.test(cell));
    if (stray === undefined) return [cells[0], cells.filter((_, at) => at > 0 && !holdsScores[at]).flatMap(itemsOf)];
    throw new InputError(
      `${path}, line ${line}: ${JSON.stringify(stray.slice(0, 40))} is in a column of numbers. ` +
        "Add a header that says what each column holds, such as word,synonym,score",
    );
  };
}

async function* readEntries(path: string): AsyncGenerator<Entry> {
  let entryOf: EntryReader | undefined;
  for await (const row of soundRows(path, isTableHeader)) {
    if (entryOf === undefined && isTableHeader(row.cells)) {
      entryOf = underHeader(row.cells);
      continue;
    }
    entryOf ??= withoutHeader(row.cells, path);
    yield entryOf(row);
  }
}

/** A JSON, CSV or TSV table, told apart by content. `TableSource` checks what comes back. */
export async function readTable(path: string): Promise<unknown> {
  if (/\.json$/i.test(path) || /^[{[]/.test(await opening(path))) return readJson(path);
  const table = new Map<string, string[]>();
  for await (const [word, synonyms] of readEntries(path)) {
    const known = table.get(word) ?? [];
    for (const synonym of synonyms) known.push(synonym);
    if (word !== "" && known.length > 0) table.set(word, known);
    checkWordCount(table.size, path);
  }
  return table;
}

async function* jsonPhrases(path: string): AsyncGenerator<string> {
  const list = await readJson(path);
  if (Array.isArray(list) && list.every((word) => typeof word === "string")) return yield* list;
  throw new InputError(`${path} must be a list of strings, such as ["Acme", "film"]`);
}

/** Under a header only its column counts, so that a column of remarks protects nothing. */
async function* tablePhrases(path: string): AsyncGenerator<string> {
  // Further down a single column, "word" is a word, and the lines above it are no title.
  const endsTitle = (cells: readonly string[]): boolean => cells.length > 1 && columnOf(cells, listHeading) >= 0;
  let column = -1;
  let rows = 0;
  for await (const { cells } of soundRows(path, endsTitle)) {
    if (rows++ === 0) column = columnOf(cells, listHeading);
    if (column < 0) yield cells.join(" ");
    else if (rows > 1) yield cells[column] ?? "";
  }
  if (column >= 0 && rows === 1) throw new InputError(`${path} has a header and no words. Write one word a line`);
}

function phrasesOf(path: string): AsyncGenerator<string> {
  if (/\.json$/i.test(path)) return jsonPhrases(path);
  return /\.[ct]sv$/i.test(path) ? tablePhrases(path) : streamLines(path, limits);
}

/** The entries of a list of words, without `#` comments. One may hold several words. */
export async function readWordList(path: string): Promise<string[]> {
  const phrases: string[] = [];
  for await (const phrase of phrasesOf(path)) checkWordCount(phrases.push(phrase.split(/(?<!\S)#/, 1)[0]), path);
  return phrases;
}

export async function readWordPairs(path: string): Promise<[string, string][]> {
  const pairs: [string, string][] = [];
  for await (const [word, others] of readEntries(path)) {
    for (const other of others) checkWordCount(pairs.push([word, other]), path);
  }
  if (pairs.length === 0) throw new InputError(`${path} has no pairs of words. Write one a line, such as: good,bad`);
  return pairs;
}
