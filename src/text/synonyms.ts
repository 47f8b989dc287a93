import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { z } from "zod";
import { parseOptions } from "../engine/options.js";
import { InputError } from "../errors.js";
import { mostSynonyms, type SynonymSource, WordCache } from "./source.js";
import type { Slot, SubstitutionSpace, TextInput } from "./space.js";
import { type SynonymTable, TableSource } from "./table.js";
import { holdsVectors, readTable, readWordList, readWordPairs } from "./word-files.js";
import { englishStopwords, findWords, fold, matchCase } from "./words.js";

export { type SynonymTable, UsedSynonyms } from "./table.js";

const path = z.string().min(1);
const wordList = z.array(z.string());
/** Not `z.record`, which drops the word "__proto__". `TableSource` checks the entries. */
const table = z.custom<SynonymTable>((value) => typeof value === "object" && value !== null);

/** Which words may change, and into what. Every radius is relative to these options. */
export const spaceOptionsSchema = z.object({
  synonyms: z
    .union([path, table])
    .default("wordnet")
    .describe("`wordnet`, a synonym table (JSON, CSV, TSV), or word vectors in GloVe text form"),
  maxSynonyms: z
    .int()
    .min(1)
    .max(mostSynonyms)
    .optional()
    .describe("Replacements for each word (default: 20 from WordNet or vectors, and all of a table's)"),
  minSimilarity: z.number().min(-1).max(1).default(0.5).describe("The least cosine similarity of a word vector"),
  stopwords: z.union([path, wordList]).default("en").describe("Words left alone: `en`, `none`, or a file of words"),
  protect: z.union([path, wordList]).default([]).describe("More words left alone, such as brand names"),
  exclude: z
    .union([path, z.array(z.tuple([z.string(), z.string()]))])
    .default([])
    .describe("Pairs of words that never replace each other, one a line: cheap,tacky"),
  side: z.enum(["text", "pair", "both"]).default("both").describe("Which side of a sentence pair may change"),
});
export type SpaceOptions = z.input<typeof spaceOptionsSchema>;
type Settings = z.output<typeof spaceOptionsSchema>;

export interface Synonyms {
  /** Covers the contents and options that decide every space, and no paths. */
  readonly hash: string;
  /** What the options give that no space uses. */
  readonly warnings: readonly string[];
  spaceOf(input: TextInput): SubstitutionSpace;
}

/** Raised whenever the same options come to give another space. */
const spaceVersion = 1;
const defaultNeighbours = 20;
/** A search keeps tables with an entry for each. This is 40,000 words with 125 synonyms. */
const mostReplacements = 5_000_000;

/** What is no file may be a keyword that was misspelt. */
function requireFile(path: string, choices: string): void {
  if (!existsSync(path)) throw new InputError(`Cannot read ${path}: no such file. ${choices}`);
}

async function openSource({ synonyms, maxSynonyms, minSimilarity }: Settings): Promise<SynonymSource> {
  if (typeof synonyms !== "string") return new TableSource(synonyms, "The synonym table", maxSynonyms);
  const most = maxSynonyms ?? defaultNeighbours;
  if (synonyms.toLowerCase() === "wordnet") return new (await import("./wordnet.js")).WordNetSource(most);
  requireFile(synonyms, "--synonyms takes wordnet or a file");
  if (await holdsVectors(synonyms)) return (await import("./vectors.js")).openVectors(synonyms, most, minSimilarity);
  return new TableSource(await readTable(synonyms), `The synonym table ${synonyms}`, maxSynonyms);
}

async function wordsOf(words: string | readonly string[]): Promise<string[]> {
  const phrases = typeof words === "string" ? await readWordList(words) : words;
  return phrases.flatMap((phrase) => findWords(phrase, () => true)).map(({ word }) => fold(word));
}

function stopwordsOf(choice: Settings["stopwords"]): Promise<string[]> | readonly string[] {
  if (choice === "none") return [];
  if (choice === "en") return englishStopwords;
  if (typeof choice === "string") requireFile(choice, "--stopwords takes en, none or a file");
  return wordsOf(choice);
}

const pairKey = (first: string, second: string): string => JSON.stringify([fold(first), fold(second)].sort());

interface Rules {
  readonly stopwords: ReadonlySet<string>;
  readonly protect: ReadonlySet<string>;
  readonly exclude: ReadonlySet<string>;
  readonly side: Settings["side"];
}

class SpaceBuilder implements Synonyms {
  private digest?: string;
  private readonly changeable = new WordCache<boolean>();
  private readonly finished = new WeakMap<readonly string[], Map<string, readonly string[]>>();

  constructor(
    private readonly source: SynonymSource,
    private readonly rules: Rules,
  ) {}

  get hash(): string {
    const { stopwords, protect, exclude, side } = this.rules;
    this.digest ??= createHash("sha256")
      .update(JSON.stringify([spaceVersion, this.source.fingerprint(), side]))
      .update(JSON.stringify([stopwords, protect, exclude].map((words) => [...words].sort())))
      .digest("hex");
    return this.digest;
  }

  get warnings(): readonly string[] {
    return this.source.warnings ?? [];
  }

  spaceOf(input: TextInput): SubstitutionSpace {
    if (this.rules.side === "pair" && input.pair === undefined) {
      throw new InputError("--side pair changes only the second text of a pair, and this text has none");
    }
    const slots: Slot[] = [];
    if (this.rules.side !== "pair") this.addSlots(slots, "text", input.text);
    if (this.rules.side !== "text" && input.pair !== undefined) this.addSlots(slots, "pair", input.pair);
    const count = slots.reduce((total, { replacements }) => total + replacements.length, 0);
    if (count <= mostReplacements) return { input, slots };
    throw new InputError(
      `The text's words have ${count} replacements, over the limit of ${mostReplacements}. Lower --max-synonyms`,
    );
  }

  private addSlots(slots: Slot[], side: Slot["side"], text: string): void {
    const found = findWords(text, (word) => this.isWhole(word));
    const words = found.filter(({ word }) => this.changeable.remember(word, () => !this.isFixed(fold(word))));
    for (const [index, listed] of this.source.lookUp(words, text).entries()) {
      if (listed.length === 0) continue;
      const { start, end, word } = words[index];
      const replacements = this.finish(word, listed);
      if (replacements.length > 0) slots.push({ side, start, end, word, replacements });
    }
  }

  private isFixed(folded: string): boolean {
    return this.rules.stopwords.has(folded) || this.rules.protect.has(folded);
  }

  /** A compound that holds a protected word is split, so that only its other parts can change. */
  private isWhole(word: string): boolean {
    const folded = fold(word);
    if (this.isFixed(folded)) return true;
    return this.source.has(word) && !folded.split(/['-]/).some((part) => this.rules.protect.has(part));
  }

  private finish(word: string, listed: readonly string[]): readonly string[] {
    let byWord = this.finished.get(listed);
    if (byWord === undefined) {
      byWord = new Map();
      this.finished.set(listed, byWord);
    }
    let replacements = byWord.get(word);
    if (replacements === undefined) {
      const { exclude } = this.rules;
      const allowed = exclude.size === 0 ? listed : listed.filter((other) => !exclude.has(pairKey(word, other)));
      const cased = matchCase(word, allowed);
      // Capitals can make two replacements the same.
      replacements = (cased === allowed ? cased : [...new Set(cased)]).filter((replacement) => replacement !== word);
      byWord.set(word, replacements);
    }
    return replacements;
  }
}

/** Loads the synonyms and word lists that `options` name. The result gives the substitution space of any text. */
export async function openSynonyms(options: SpaceOptions = {}): Promise<Synonyms> {
  const settings = parseOptions(spaceOptionsSchema, options);
  const pairs = typeof settings.exclude === "string" ? await readWordPairs(settings.exclude) : settings.exclude;
  const rules = {
    stopwords: new Set(await stopwordsOf(settings.stopwords)),
    protect: new Set(await wordsOf(settings.protect)),
    exclude: new Set(pairs.map(([first, second]) => pairKey(first.trim(), second.trim()))),
    side: settings.side,
  };
  return new SpaceBuilder(await openSource(settings), rules);
}
