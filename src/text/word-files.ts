import { InputError, messageOf } from "../errors.js";
import { readDelimited } from "../io/delimited.js";
import { readText, streamLines, streamText } from "../io/text-file.js";

const limits = { mostBytes: 256 * 2 ** 20 };
/** No word of the first kind is a synonym of one of the second, so a row of data is never taken for the header. */
const wordHeading = /^(?:words?|terms?|tokens?|keys?|source|original|headword|lemma|from|word ?_?1)$/i;
const synonymHeading =
  /^(?:syn(?:onym)?|replacement|substitut(?:e|ion)|alternative|candidate|neighbou?r|target|to|word ?_?2)s?[ _]?\d*$/i;
/** A word and two or more numbers, or word2vec's first line: the counts of words and dimensions. */
const vectorLine = /^(?:\d+ \d+|[^\s,;]+(?:[ \t]+[-+]?[\d.]+(?:e[-+]?\d+)?){2}(?:[ \t][-+\d.e \t]*)?|, [-+\d.e ]+)$/i;
const isNumber = (cell: string): boolean => /^[-+]?\d*\.\d+$/.test(cell);

/** The start of the first line that is not blank. */
async function opening(path: string): Promise<string> {
  for await (const piece of streamText(path, { lenient: true })) {
    if (piece.trim() !== "")
      return piece
        .trimStart()
        .split(/[\r\n]/, 1)[0]
        .trim();
  }
  return "";
}

export async function holdsVectors(path: string): Promise<boolean> {
  return vectorLine.test(await opening(path));
}

async function readJson(path: string): Promise<unknown> {
  const text = await readText(path, limits);
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${path} is not valid JSON: ${messageOf(error)}`);
  }
}

function isHeader(cells: readonly string[]): boolean {
  const names = cells.map((cell) => cell.trim());
  const word = names.findIndex((name) => wordHeading.test(name));
  return word >= 0 && names.some((name, column) => column !== word && synonymHeading.test(name));
}

/** A cell may hold a list: `fine; great`, `fine|great` or `['fine', 'great']`. */
function itemsOf(cell: string): string[] {
  const bracketed = /^\s*\[(.*)\]\s*$/s.exec(cell);
  const items = (bracketed?.[1] ?? cell).split(/[,;|\n]/).map((item) => item.trim());
  const unquoted = bracketed ? items.map((item) => item.replace(/^(["'])(.*)\1$/, "$2")) : items;
  return unquoted.filter((item) => item !== "" && !isNumber(item));
}

/** Each row is a word and its synonyms. A header may put the word in another column, and name columns to ignore. */
async function* readEntries(path: string): AsyncGenerator<[word: string, synonyms: string[]]> {
  let header: string[] | undefined;
  let wordColumn = 0;
  for await (const { line, cells, fault } of readDelimited(path, { ...limits, isHeader })) {
    if (fault !== undefined) throw new InputError(`${path}, line ${line}: ${fault}`);
    if (header === undefined) {
      header = isHeader(cells) ? cells.map((cell) => cell.trim()) : [];
      wordColumn = Math.max(
        0,
        header.findIndex((name) => wordHeading.test(name)),
      );
      if (header.length > 0) continue;
    }
    const names = header;
    const listed = cells.filter((_, column) =>
      names[column] ? synonymHeading.test(names[column]) : column > wordColumn,
    );
    yield [cells[wordColumn]?.trim() ?? "", listed.flatMap(itemsOf)];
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
  }
  return table;
}

/** The lines of a list of words, without `#` comments. Any punctuation separates words, so CSV and JSON serve too. */
export async function readWordList(path: string): Promise<string[]> {
  const lines: string[] = [];
  for await (const line of streamLines(path, limits)) if (!line.trimStart().startsWith("#")) lines.push(line);
  return lines;
}

export async function readWordPairs(path: string): Promise<[string, string][]> {
  const pairs: [string, string][] = [];
  for await (const [word, others] of readEntries(path)) {
    for (const other of others) pairs.push([word, other]);
  }
  if (pairs.length === 0) throw new InputError(`${path} has no pairs of words. Write one a line, such as: good,bad`);
  return pairs;
}
