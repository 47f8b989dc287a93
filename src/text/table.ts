import { createHash } from "node:crypto";
import { InputError } from "../errors.js";
import { checkWordCount, mostSynonyms, noReplacements, type SynonymSource, WordCache } from "./source.js";
import type { SubstitutionSpace } from "./space.js";
import { fold, isWord, type Word } from "./words.js";

/** Each word's replacements, best first. */
export type SynonymTable = Readonly<Record<string, readonly string[]>> | ReadonlyMap<string, readonly string[]>;

const exportFormat = "textcert-space";
const exportVersion = 1;
const wordsHashedAtOnce = 1000;

/** An exported space holds its table under `synonyms`. In a plain table, "format" would be a word with a list. */
function tableIn(given: unknown, name: string): unknown {
  const { format, version, synonyms } = (given ?? {}) as Record<string, unknown>;
  if (format !== exportFormat) return given;
  if (version === exportVersion) return synonyms;
  throw new InputError(`${name} has format version ${version}, and this textcert reads version ${exportVersion}`);
}

function checkedEntries(table: unknown, name: string): Map<string, readonly string[]> {
  if (typeof table !== "object" || table === null || Array.isArray(table)) {
    throw new InputError(`${name} must be an object such as {"good": ["fine", "great"]}`);
  }
  const entries = new Map<string, readonly string[]>();
  for (const [word, replacements] of table instanceof Map ? table : Object.entries(table)) {
    const isList = Array.isArray(replacements) && replacements.every((replacement) => typeof replacement === "string");
    if (typeof word !== "string" || !isList) {
      throw new InputError(`${name}: the synonyms of ${JSON.stringify(word)} must be a list of strings`);
    }
    if (replacements.length > mostSynonyms) {
      throw new InputError(`${name}: ${JSON.stringify(word)} has more than ${mostSynonyms} synonyms`);
    }
    // "good" and "good " are one word.
    const earlier = entries.get(word.trim());
    entries.set(word.trim(), earlier ? [...earlier, ...replacements] : replacements);
    checkWordCount(entries.size, name);
  }
  return entries;
}

function cleaned(word: string, replacements: readonly string[]): string[] {
  const distinct = new Set(replacements.map((replacement) => replacement.trim()));
  return [...distinct].filter((replacement) => replacement !== "" && replacement !== word);
}

/** The capitals of an entry such as "Good: Fine" belong to its word. */
function withoutCapitals(spelling: string, replacements: readonly string[]): readonly string[] {
  return spelling === spelling.toLowerCase() ? replacements : replacements.map((other) => other.toLowerCase());
}

/** Entries that differ only in letter case add up. The one that is spelt as the word keeps its capitals. */
export class TableSource implements SynonymSource {
  readonly warnings: string[] = [];
  private readonly entries: Map<string, readonly string[]>;
  /** The entries of each folded word, in the table's order. */
  private readonly spellings = new Map<string, string[]>();
  private readonly found = new WordCache<readonly string[]>();

  constructor(
    table: unknown,
    name: string,
    private readonly most = mostSynonyms,
  ) {
    this.entries = checkedEntries(tableIn(table, name), name);
    const unmatched: string[] = [];
    let isEmpty = true;
    for (const [word, replacements] of this.entries) {
      if (isWord(word)) isEmpty &&= cleaned(word, replacements).length === 0;
      else if (replacements.length > 0) unmatched.push(word);
      const folded = fold(word);
      if (this.spellings.get(folded)?.push(word) === undefined) this.spellings.set(folded, [word]);
    }
    if (isEmpty) {
      throw new InputError(`${name} is empty: no single word in it has a synonym. A row looks like: good,fine,great`);
    }
    if (unmatched.length > 0) {
      this.warnings.push(
        `${name}: ${unmatched.length} of ${this.entries.size} entries are not single words, so they never match and ` +
          `no result covers them. The first is ${JSON.stringify(unmatched[0].slice(0, 40))}.`,
      );
    }
  }

  /** The order of the words does not count, but that of one word's spellings does, since it orders their replacements. */
  fingerprint(): string {
    const digest = createHash("sha256").update(`${this.most}`);
    const words = [...this.spellings.keys()].sort().flatMap((folded) => this.spellings.get(folded) ?? []);
    for (let start = 0; start < words.length; start += wordsHashedAtOnce) {
      const part = words.slice(start, start + wordsHashedAtOnce);
      digest.update(JSON.stringify(part.map((word) => [word, this.entries.get(word)])));
    }
    return digest.digest("hex");
  }

  has(word: string): boolean {
    return this.spellings.has(fold(word));
  }

  lookUp(words: readonly Word[]): (readonly string[])[] {
    return words.map(({ word }) => this.found.remember(word, () => this.find(word)));
  }

  private find(word: string): readonly string[] {
    const folded = fold(word);
    const spellings = this.spellings.get(folded);
    if (spellings === undefined) return noReplacements;
    const own = this.entries.has(word) ? word : folded;
    const ownReplacements = this.entries.get(own) ?? noReplacements;
    if (spellings.length === 1 && spellings[0] === own) return cleaned(own, ownReplacements).slice(0, this.most);
    const known = new Set(ownReplacements.map((replacement) => replacement.toUpperCase()));
    const isNew = (other: string): boolean => !known.has(other.toUpperCase());
    const lists = spellings.map((spelling) =>
      spelling === own ? ownReplacements : withoutCapitals(spelling, this.entries.get(spelling) ?? []).filter(isNew),
    );
    return cleaned(own, lists.flat()).slice(0, this.most);
  }
}

/** Gathers the spaces of a run into one table, which the `synonyms` option reads back. */
export class UsedSynonyms {
  private readonly used = new Map<string, Set<string>>();

  add(space: SubstitutionSpace): void {
    for (const { word, replacements } of space.slots) {
      const known = this.used.get(word) ?? new Set();
      for (const replacement of replacements) known.add(replacement);
      this.used.set(word, known);
    }
  }

  table(): Record<string, string[]> {
    const words = [...this.used].sort(([left], [right]) => (left < right ? -1 : 1));
    return Object.fromEntries(words.map(([word, replacements]) => [word, [...replacements]]));
  }

  /** The contents of a JSON file, one word a line. */
  format(): string {
    const lines = Object.entries(this.table()).map((entry) => entry.map((part) => JSON.stringify(part)).join(": "));
    return `{"format": "${exportFormat}", "version": ${exportVersion}, "synonyms": {\n${lines.join(",\n")}\n}}\n`;
  }
}
