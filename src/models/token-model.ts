import type { ModelInfo, Scores } from "./classifier.js";
import type { ModelConfig } from "./config.js";
import type { TextNetwork } from "./networks.js";
import type { SessionOptions } from "./runtime.js";
import type { Encoding } from "./tokenizer/frame.js";
import type { TextTokenizer, TokenizerOptions } from "./tokenizer/tokenizer.js";

export interface OpenOptions extends SessionOptions, TokenizerOptions {
  /** Where the tokenizer's files are. */
  readonly folder: string;
  readonly config: ModelConfig;
}

/** A model from tokens to scores, and its tokenizer. */
export interface TokenModel {
  readonly tokenizer: TextTokenizer;
  readonly outputs: number;
  readonly scoreKind: ModelInfo["scoreKind"];
  /** The precision, the runtime and whatever else a result should record. */
  readonly provenance: ModelInfo["provenance"];
  readonly network?: TextNetwork;
  /** About how many multiplications each token of an input costs. */
  readonly costPerToken: number;
  /** The inputs may differ in length. */
  run(inputs: readonly Encoding[]): Promise<Scores>;
  close(): Promise<void>;
}
