import { createHash } from "node:crypto";
import { InputError } from "../errors.js";
import { mostSynonyms, noReplacements, type SynonymSource, WordCache } from "./source.js";
import type { SubstitutionSpace } from "./space.js";
import { fold, isWord, type Word } from "./words.js";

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

/** The capitals of an entry such as "Good: Fine" belong to its word. */
function withoutCapitals(spelling: string, replacements: readonly string[]): readonly string[] {
  return spelling === spelling.toLowerCase() ? replacements : replacements.map((other) => other.toLowerCase());
}

/** Entries that differ only in letter case add up. The one that is spelt as the word keeps its capitals. */
export class TableSource implements SynonymSource {
  private readonly entries: Map<string, readonly string[]>;
  /** The entries of each folded word, in the table's order. */
  private readonly spellings = new Map<string, string[]>();
  private readonly found = new WordCache<readonly string[]>();

  constructor(
    table: unknown,
    name: string,
    private readonly most = mostSynonyms,
  ) {
    this.entries = checkedEntries(table, name);
    let isEmpty = true;
    for (const [word, replacements] of this.entries) {
      isEmpty &&= !isWord(word) || cleaned(word, replacements).length === 0;
      const folded = fold(word);
      if (this.spellings.get(folded)?.push(word) === undefined) this.spellings.set(folded, [word]);
    }
    if (isEmpty) throw new InputError(`${name} is empty: no single word in it has a synonym`);
  }

  fingerprint(): string {
    const digest = createHash("sha256");
    const words = new Set([...this.entries.keys(), ...this.spellings.keys()]);
    for (const word of [...words].sort()) digest.update(JSON.stringify([word, this.find(word)]));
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
    const isNew = (other: string): boolean =>
      !ownReplacements.some((known) => known.toUpperCase() === other.toUpperCase());
    const lists = spellings.map((spelling) =>
      spelling === own ? ownReplacements : withoutCapitals(spelling, this.entries.get(spelling) ?? []).filter(isNew),
    );
    return cleaned(own, lists.length === 1 ? lists[0] : lists.flat()).slice(0, this.most);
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
