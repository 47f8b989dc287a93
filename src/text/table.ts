import { createHash } from "node:crypto";
import { InputError } from "../errors.js";
import { mostSynonyms, noReplacements, type SynonymSource, WordCache } from "./source.js";
import type { SubstitutionSpace } from "./space.js";
import { fold, type Word } from "./words.js";

/** Each word's replacements, best first. */
export type SynonymTable = Readonly<Record<string, readonly string[]>> | ReadonlyMap<string, readonly string[]>;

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
    entries.set(word.trim(), replacements);
  }
  return entries;
}

function cleaned(word: string, replacements: readonly string[]): string[] {
  const distinct = new Set(replacements.map((replacement) => replacement.trim()));
  return [...distinct].filter((replacement) => replacement !== "" && replacement !== word);
}

/** A word takes the entry that is spelt exactly as it is, or else one that differs only in letter case. */
export class TableSource implements SynonymSource {
  private readonly entries: Map<string, readonly string[]>;
  /** The spelling of each entry that is not already folded. */
  private readonly spellings = new Map<string, string>();
  private readonly found = new WordCache<readonly string[]>();

  constructor(
    table: unknown,
    name: string,
    private readonly most = mostSynonyms,
  ) {
    this.entries = checkedEntries(table, name);
    let isEmpty = true;
    for (const [word, replacements] of this.entries) {
      isEmpty &&= cleaned(word, replacements).length === 0;
      const folded = fold(word);
      const known = this.spellings.get(folded);
      // The least spelling wins, so that the order of a file's lines does not matter.
      if (!this.entries.has(folded) && (known === undefined || word < known)) this.spellings.set(folded, word);
    }
    if (isEmpty) throw new InputError(`${name} is empty: no word in it has a synonym`);
  }

  fingerprint(): string {
    const digest = createHash("sha256");
    for (const word of [...this.entries.keys()].sort()) {
      const replacements = this.entry(word);
      digest.update(JSON.stringify([word, replacements]));
    }
    return digest.digest("hex");
  }

  has(word: string): boolean {
    const folded = fold(word);
    return this.entries.has(folded) || this.spellings.has(folded);
  }

  lookUp(words: readonly Word[]): (readonly string[])[] {
    return words.map(({ word }) => this.found.remember(word, () => this.find(word)));
  }

  private entry(word: string): readonly string[] {
    return cleaned(word, this.entries.get(word) ?? noReplacements).slice(0, this.most);
  }

  private find(word: string): readonly string[] {
    if (this.entries.has(word)) return this.entry(word);
    const folded = fold(word);
    const spelling = this.spellings.get(folded);
    if (spelling === undefined) return this.entry(folded);
    // The capitals of an entry such as "Good: Fine" belong to its word.
    const replacements = this.entry(spelling);
    return spelling === spelling.toLowerCase() ? replacements : replacements.map((other) => other.toLowerCase());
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
    return `{\n${lines.join(",\n")}\n}\n`;
  }
}
