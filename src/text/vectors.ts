import { createHash } from "node:crypto";
import { loadCore } from "../engine/backend.js";
import { Resource } from "../engine/core.js";
import { InputError } from "../errors.js";
import { streamLines } from "../io/text-file.js";
import { checkWordCount, noReplacements, type SynonymSource } from "./source.js";
import { fold, isWord, type Word } from "./words.js";

const mostDimensions = 4096;
/** 2 GB of float32, in each thread. */
const mostNumbers = 500_000_000;
const queriesAtOnce = 64;
const vectorsAtOnce = 256;
const [minus, point, zero, space] = ["-", ".", "0", " "].map((character) => character.charCodeAt(0));
/** Up to here a double holds the digits exactly. */
const mostDigits = 15;
const powersOfTen = Array.from({ length: mostDigits + 1 }, (_, power) => Number(`1e${power}`));

/**
 * Reads the numbers from `start` on into `row`, and returns how many there are, or -1 if one is not a finite number.
 * Plain decimals are read in place: a file holds tens of millions, too many to make a string of each.
 */
function readNumbers(line: string, start: number, row: Float32Array): number {
  let count = 0;
  for (let at = start; at < line.length; at++) {
    if (line.charCodeAt(at) <= space) continue;
    const first = at;
    const sign = line.charCodeAt(at) === minus ? -1 : 1;
    let [whole, digits, pointAt, isPlain] = [0, 0, -1, true];
    for (at += sign < 0 ? 1 : 0; at < line.length; at++) {
      const code = line.charCodeAt(at);
      if (code >= zero && code <= zero + 9) {
        whole = whole * 10 + (code - zero);
        digits++;
      } else if (code <= space) break;
      else if (code === point && pointAt < 0) pointAt = digits;
      else isPlain = false;
    }
    const value =
      isPlain && digits > 0 && digits <= mostDigits
        ? (sign * whole) / powersOfTen[pointAt < 0 ? 0 : digits - pointAt]
        : Number(line.slice(first, at));
    if (!Number.isFinite(Math.fround(value))) return -1;
    row[count++] = value;
  }
  return count;
}

/** Each word's vector, under its folded spelling. Files put the commonest spelling first, and that one is kept. */
async function* readVectors(path: string): AsyncGenerator<[word: string, vector: Float32Array]> {
  const seen = new Set<string>();
  const row = new Float32Array(mostDimensions);
  let dimensions = 0;
  let lineNumber = 0;
  for await (const untrimmed of streamLines(path)) {
    lineNumber++;
    const line = untrimmed.trim();
    const isHeader = dimensions === 0 && /^\d+ \d+$/.test(line);
    const [token] = line.split(/[ \t]/, 1);
    // Punctuation, numbers and markers such as `<unk>` have vectors too, but are no replacements.
    if (isHeader || !/\p{L}/u.test(token) || !isWord(token) || seen.has(fold(token))) continue;
    const count = readNumbers(line, token.length, row);
    dimensions ||= count;
    const place = `${path}, line ${lineNumber}`;
    if (count < 0) throw new InputError(`${place}: expected a word and then finite numbers`);
    if (count === 0 || count !== dimensions) throw new InputError(`${place}: ${count} numbers, not ${dimensions}`);
    if (dimensions > mostDimensions || seen.size * dimensions > mostNumbers) {
      throw new InputError(`${place}: past the limit of ${mostDimensions} dimensions or ${mostNumbers} numbers`);
    }
    checkWordCount(seen.add(fold(token)).size, path);
    yield [fold(token), row.subarray(0, dimensions)];
  }
}

const unused = new FinalizationRegistry<Resource>((vectors) => vectors.release());

/** A word's neighbours are found when a text first needs them. */
class VectorSource implements SynonymSource {
  private readonly numbers: Map<string, number>;
  private readonly found = new Map<number, readonly string[]>();

  constructor(
    private readonly vocabulary: readonly string[],
    private readonly vectors: Resource,
    private readonly digest: string,
    private readonly choice: { count: number; least: number },
  ) {
    this.numbers = new Map(vocabulary.map((word, number) => [word, number]));
    unused.register(this, vectors);
  }

  fingerprint(): string {
    return JSON.stringify([this.digest, this.choice]);
  }

  has(word: string): boolean {
    return this.numbers.has(fold(word));
  }

  lookUp(words: readonly Word[]): (readonly string[])[] {
    const numbers = words.map(({ word }) => this.numbers.get(fold(word)) ?? -1);
    const missing = [...new Set(numbers)].filter((number) => number >= 0 && !this.found.has(number));
    for (let start = 0; start < missing.length; start += queriesAtOnce) {
      this.search(Int32Array.from(missing.slice(start, start + queriesAtOnce)));
    }
    return numbers.map((number) => this.found.get(number) ?? noReplacements);
  }

  private search(queries: Int32Array): void {
    type Nearest = Record<"neighbours" | "ends", Int32Array>;
    const { neighbours, ends } = this.vectors.call<Nearest>("vectors.nearest", { queries, ...this.choice });
    for (const [index, query] of queries.entries()) {
      const nearest = neighbours.subarray(ends[index - 1] ?? 0, ends[index]);
      this.found.set(
        query,
        Array.from(nearest, (number) => this.vocabulary[number]),
      );
    }
  }
}

/** Word vectors in GloVe or word2vec text form. A word's synonyms are its `count` nearest, down to cosine `least`. */
export async function openVectors(path: string, count: number, least: number): Promise<SynonymSource> {
  const vocabulary: string[] = [];
  const digest = createHash("sha256");
  let vectors: Resource | undefined;
  let pending = new Float32Array();
  let filled = 0;
  const flush = (): void => {
    digest.update(pending.subarray(0, filled));
    vectors?.call("vectors.add", { values: pending.subarray(0, filled) });
    filled = 0;
  };
  try {
    for await (const [word, vector] of readVectors(path)) {
      if (vectors === undefined) {
        vectors = new Resource(loadCore(), "vectors.create", { dimensions: vector.length });
        pending = new Float32Array(vectorsAtOnce * vector.length);
      }
      vocabulary.push(word);
      pending.set(vector, filled);
      filled += vector.length;
      if (filled === pending.length) flush();
    }
    if (vectors === undefined || vocabulary.length < 2) throw new InputError(`${path} has fewer than two word vectors`);
    flush();
    return new VectorSource(vocabulary, vectors, digest.update(vocabulary.join(" ")).digest("hex"), { count, least });
  } catch (error) {
    vectors?.release();
    throw error;
  }
}
