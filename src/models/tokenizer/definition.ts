// Reads a tokenizer's files into the form of tokenizer.json.
import { existsSync } from "node:fs";
import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../../errors.js";
import { readText } from "../../io/text-file.js";
import { readJsonFile } from "../json-file.js";

/** A normaliser, pre-tokenizer, model or post-processor. The other fields depend on its type. */
export interface Step {
  readonly type?: string;
  readonly [field: string]: unknown;
}

export const tokenizerFiles = [
  "tokenizer.json",
  "tokenizer_config.json",
  "special_tokens_map.json",
  "added_tokens.json",
  "vocab.txt",
  "vocab.json",
  "merges.txt",
];

const stepSchema = z.looseObject({ type: z.string().optional() });
const flag = z.boolean().default(false);
const sideSchema = z.enum(["Left", "Right"]).default("Right");
const addedTokenSchema = z.object({
  content: z.string().min(1),
  single_word: flag,
  lstrip: flag,
  rstrip: flag,
  normalized: flag,
  special: flag,
});

const definitionSchema = z.object({
  added_tokens: z.array(addedTokenSchema.extend({ id: z.int().nonnegative() })).default([]),
  normalizer: stepSchema.nullable().default(null),
  pre_tokenizer: stepSchema.nullable().default(null),
  model: stepSchema,
  post_processor: stepSchema.nullable().default(null),
  truncation: z
    .object({
      max_length: z.int().positive(),
      direction: sideSchema,
      strategy: z.enum(["LongestFirst", "OnlyFirst", "OnlySecond"]).default("LongestFirst"),
    })
    .nullish(),
  padding: z
    .object({
      strategy: z.union([z.literal("BatchLongest"), z.object({ Fixed: z.int().nonnegative() })]),
      direction: sideSchema,
      pad_to_multiple_of: z.int().nonnegative().nullish(),
      pad_id: z.int().nonnegative().default(0),
      pad_type_id: z.int().nonnegative().default(0),
    })
    .nullish(),
});
export type Definition = z.output<typeof definitionSchema>;

const tokenName = z.union([z.string(), addedTokenSchema.transform(({ content }) => content)]).nullish();
const settingsSchema = z.object({
  model_max_length: z.number().positive().nullish(),
  truncation_side: z.enum(["left", "right"]).nullish(),
  padding_side: z.enum(["left", "right"]).nullish(),
  do_lower_case: z.boolean().nullish(),
  strip_accents: z.boolean().nullish(),
  tokenize_chinese_chars: z.boolean().nullish(),
  add_prefix_space: z.boolean().nullish(),
  tokenizer_class: z.string().nullish(),
  model_input_names: z.array(z.string()).nullish(),
  added_tokens_decoder: z.record(z.string(), addedTokenSchema).nullish(),
  unk_token: tokenName,
  pad_token: tokenName,
  cls_token: tokenName,
  sep_token: tokenName,
  mask_token: tokenName,
});
/** tokenizer_config.json */
export type Settings = z.output<typeof settingsSchema>;

const vocabularySchema = z.record(z.string(), z.int().nonnegative());
type Vocabulary = z.output<typeof vocabularySchema>;

export async function readDefinition(folder: string): Promise<{ definition: Definition; settings: Settings }> {
  const has = (file: string): boolean => existsSync(join(folder, file));
  const settings = {
    ...(await readJsonFile(join(folder, "special_tokens_map.json"), settingsSchema)),
    ...(await readJsonFile(join(folder, "tokenizer_config.json"), settingsSchema)),
  };
  if (has("tokenizer.json")) {
    const saved = await readJsonFile(join(folder, "tokenizer.json"), definitionSchema);
    return { definition: withSettings(saved, settings), settings };
  }
  if (has("vocab.txt")) return { definition: await fromWordPieces(folder, settings), settings };
  if (has("vocab.json") && has("merges.txt")) return { definition: await fromMerges(folder, settings), settings };
  throw new InputError(
    `${folder} has no tokenizer: it needs tokenizer.json, vocab.txt, or vocab.json with merges.txt. ` +
      "In Python, `tokenizer.save_pretrained(folder)` writes them",
  );
}

/** The transformers library lets these settings overrule tokenizer.json. */
function withSettings(saved: Definition, settings: Settings): Definition {
  if (!/berta?Tokenizer/i.test(settings.tokenizer_class ?? "")) return saved;
  const overrule = (step: Step | null, type: string, fields: object): Step | null => {
    const given = Object.entries(fields).filter(([, value]) => typeof value === "boolean");
    return step?.type === type ? { ...step, ...Object.fromEntries(given) } : step;
  };
  const { do_lower_case: lowercase, tokenize_chinese_chars: handle_chinese_chars, strip_accents } = settings;
  return {
    ...saved,
    normalizer: overrule(saved.normalizer, "BertNormalizer", { lowercase, handle_chinese_chars, strip_accents }),
    pre_tokenizer: overrule(saved.pre_tokenizer, "ByteLevel", { add_prefix_space: settings.add_prefix_space }),
  };
}

async function readLines(path: string): Promise<string[]> {
  return (await readText(path)).replace(/\r?\n$/, "").split(/\r?\n/);
}

/** BERT's tokenizer, which is what a bare vocab.txt means. */
async function fromWordPieces(folder: string, settings: Settings): Promise<Definition> {
  if (!/(bert|electra|mpnet)Tokenizer(Fast)?$/i.test(settings.tokenizer_class ?? "BertTokenizer")) {
    throw new InputError(`${folder} has a ${settings.tokenizer_class}, which can only be read from a tokenizer.json`);
  }
  const vocab = Object.fromEntries((await readLines(join(folder, "vocab.txt"))).map((token, id) => [token, id]));
  const unknown = settings.unk_token ?? "[UNK]";
  const cls = withId(settings.cls_token ?? "[CLS]", vocab, folder);
  const sep = withId(settings.sep_token ?? "[SEP]", vocab, folder);
  const special = [unknown, cls[0], sep[0], settings.pad_token ?? "[PAD]", settings.mask_token ?? "[MASK]"];
  return {
    added_tokens: await addedTokens(folder, settings, vocab, special),
    normalizer: {
      type: "BertNormalizer",
      clean_text: true,
      handle_chinese_chars: settings.tokenize_chinese_chars ?? true,
      strip_accents: settings.strip_accents,
      lowercase: settings.do_lower_case ?? true,
    },
    pre_tokenizer: { type: "BertPreTokenizer" },
    model: { type: "WordPiece", vocab, unk_token: unknown, continuing_subword_prefix: "##" },
    post_processor: { type: "BertProcessing", cls, sep },
  };
}

/** RoBERTa's tokenizer. */
async function fromMerges(folder: string, settings: Settings): Promise<Definition> {
  if (!/^(Roberta|Bart)Tokenizer(Fast)?$/.test(settings.tokenizer_class ?? "RobertaTokenizer")) {
    throw new InputError(`${folder} has a ${settings.tokenizer_class}, which can only be read from a tokenizer.json`);
  }
  const vocab = await readJsonFile(join(folder, "vocab.json"), vocabularySchema);
  const merges = (await readLines(join(folder, "merges.txt"))).filter((line) => !line.startsWith("#version"));
  const cls = withId(settings.cls_token ?? "<s>", vocab, folder);
  const sep = withId(settings.sep_token ?? "</s>", vocab, folder);
  const others = [settings.unk_token ?? "<unk>", settings.pad_token ?? "<pad>", settings.mask_token ?? "<mask>"];
  return {
    added_tokens: await addedTokens(folder, settings, vocab, [cls[0], sep[0], ...others]),
    normalizer: null,
    pre_tokenizer: { type: "ByteLevel", add_prefix_space: settings.add_prefix_space ?? false },
    model: { type: "BPE", vocab, merges },
    post_processor: { type: "RobertaProcessing", cls, sep },
  };
}

function withId(token: string, vocab: Vocabulary, folder: string): [token: string, id: number] {
  if (!Object.hasOwn(vocab, token)) throw new InputError(`The vocabulary in ${folder} lacks the token ${token}`);
  return [token, vocab[token]];
}

async function addedTokens(
  folder: string,
  settings: Settings,
  vocab: Vocabulary,
  special: readonly string[],
): Promise<Definition["added_tokens"]> {
  const plain = await readJsonFile(join(folder, "added_tokens.json"), vocabularySchema);
  const tokens = [
    ...Object.entries(plain).map(([content, id]) => ({ content, id, normalized: true })),
    ...special.filter((content) => Object.hasOwn(vocab, content)).map((content) => ({ content, id: vocab[content] })),
    ...Object.entries(settings.added_tokens_decoder ?? {}).map(([id, token]) => ({ ...token, id: Number(id) })),
  ];
  const lastOfEach = new Map(tokens.map((token) => [token.content, token]));
  return definitionSchema.shape.added_tokens.parse([...lastOfEach.values()]);
}

/** The steps of a normaliser, pre-tokenizer or post-processor, with sequences opened up. */
export function stepsOf(step: Step | null): Step[] {
  if (step === null) return [];
  if (step.type !== "Sequence") return [step];
  return ((step.normalizers ?? step.pretokenizers ?? step.processors) as Step[]).flatMap(stepsOf);
}
