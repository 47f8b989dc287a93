import { InputError } from "../errors.js";
import type { Word } from "./words.js";

/** Where replacements come from: a table, WordNet or word vectors. */
export interface SynonymSource {
  /** What the user gave that goes unused. */
  readonly warnings?: readonly string[];
  /** Changes whenever the source could give other replacements. */
  fingerprint(): string;
  has(word: string): boolean;
  /** Each word's distinct replacements, best first. A word gets the same array each time that its replacements are the same. */
  lookUp(words: readonly Word[], text: string): (readonly string[])[];
}

export const noReplacements: readonly string[] = [];

/** No word may have more replacements than this. */
export const mostSynonyms = 10_000;

const mostWords = 5_000_000;

export function checkWordCount(count: number, source: string): void {
  if (count > mostWords) throw new InputError(`${source} is over the limit of ${mostWords} entries`);
}

const mostRemembered = 100_000;

/** A cache that starts again when it is full, so that memory stays flat over any number of texts. */
export class WordCache<Value> extends Map<string, Value> {
  remember(key: string, compute: () => Value): Value {
    let value = this.get(key);
    if (value === undefined) {
      if (this.size >= mostRemembered) this.clear();
      value = compute();
      this.set(key, value);
    }
    return value;
  }
}
