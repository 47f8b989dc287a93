// Reads how a model wants its sentences embedded, from the files that sentence-transformers saves beside it.
import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../../errors.js";
import { readJsonFile } from "../json-file.js";
import type { Pooling, SentenceSettings } from "./identity.js";

export const modulesFile = "modules.json";
const transformerFile = "sentence_bert_config.json";
const promptsFile = "config_sentence_transformers.json";

/** For a model that comes without settings. */
export const usualSettings: SentenceSettings = {
  pooling: "mean",
  normalize: true,
  maxLength: null,
  lowerCase: false,
  prompt: "",
};

/** Each pooling's value of `pooling_mode`, and the flag that older versions write instead. */
const poolingNames: readonly [Pooling, mode: string, flag: string][] = [
  ["cls", "cls", "pooling_mode_cls_token"],
  ["max", "max", "pooling_mode_max_tokens"],
  ["mean", "mean", "pooling_mode_mean_tokens"],
  ["mean-sqrt", "mean_sqrt_len_tokens", "pooling_mode_mean_sqrt_len_tokens"],
  ["weighted-mean", "weightedmean", "pooling_mode_weightedmean_tokens"],
  ["last", "lasttoken", "pooling_mode_lasttoken"],
];

const modulesSchema = z.array(z.object({ type: z.string(), path: z.string().regex(/^\w*$/) }));
const transformerSchema = z.object({
  max_seq_length: z.int().positive().nullish(),
  do_lower_case: z.boolean().nullish(),
});
const promptsSchema = z.object({
  prompts: z.record(z.string(), z.string().nullable()).nullish(),
  default_prompt_name: z.string().nullish(),
});
const poolingSchema = z.looseObject({
  pooling_mode: z.union([z.string(), z.array(z.string())]).optional(),
  include_prompt: z.boolean().default(true),
});

export function settingsFiles(files: readonly string[]): string[] {
  const named = [modulesFile, transformerFile, promptsFile];
  return files.filter((file) => named.includes(file) || /^\w*Pooling\/config\.json$/.test(file));
}

function poolingOf(config: z.output<typeof poolingSchema>, model: string): Pooling {
  const flagged = poolingNames.filter(([, , flag]) => config[flag] === true).map(([, mode]) => mode);
  const modes = [config.pooling_mode ?? flagged].flat();
  const known = poolingNames.find(([, mode]) => mode === modes[0]);
  if (known !== undefined && modes.length === 1) return known[0];
  throw unsupported(model, `pools by ${modes.join(" and ") || "nothing that its files name"}`);
}

function unsupported(model: string, fault: string): InputError {
  return new InputError(`The embedder ${model} ${fault}, which is not supported. Bring its vectors with --vectors`);
}

export async function readSettings(folder: string, model: string): Promise<SentenceSettings> {
  const modules = await readJsonFile(join(folder, modulesFile), modulesSchema);
  const kinds = modules.map(({ type }) => type.split(".").at(-1)).join(", ");
  if (!/^Transformer, Pooling(, Normalize)?$/.test(kinds)) throw unsupported(model, `has the modules ${kinds}`);
  const pooling = await readJsonFile(join(folder, modules[1].path, "config.json"), poolingSchema);
  const transformer = await readJsonFile(join(folder, transformerFile), transformerSchema);
  const { prompts, default_prompt_name } = await readJsonFile(join(folder, promptsFile), promptsSchema);
  const prompt = prompts?.[default_prompt_name ?? ""] ?? "";
  if (prompt !== "" && !pooling.include_prompt) throw unsupported(model, "leaves its prompt out of the pooling");
  return {
    pooling: poolingOf(pooling, model),
    normalize: kinds.endsWith("Normalize"),
    maxLength: transformer.max_seq_length ?? null,
    lowerCase: transformer.do_lower_case ?? false,
    prompt,
  };
}
