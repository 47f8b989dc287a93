import { join } from "node:path";
import { z } from "zod";
import { InputError } from "../errors.js";
import { readJsonFile } from "./json-file.js";

const configSchema = z.looseObject({
  id2label: z.record(z.string(), z.union([z.string(), z.number(), z.boolean()])).nullish(),
  label2id: z.record(z.string(), z.coerce.number()).nullish(),
  problem_type: z.string().nullish(),
  model_type: z.string().nullish(),
  architectures: z.array(z.string()).nullish(),
  max_position_embeddings: z.int().nullish(),
  pad_token_id: z.int().nullish(),
});

/** A model's config.json, as the transformers library writes it. Every field is optional. */
export type ModelConfig = z.output<typeof configSchema>;

export function readConfig(folder: string): Promise<ModelConfig> {
  return readJsonFile(join(folder, "config.json"), configSchema);
}

/** RoBERTa and its kin number their positions from after the padding token's. */
export function firstPosition(config: ModelConfig): number {
  return /roberta|camembert|mpnet/.test(config.model_type ?? "") ? (config.pad_token_id ?? 1) + 1 : 0;
}

export function configuredLabels({ id2label, label2id }: ModelConfig): string[] | undefined {
  const entries = id2label ? Object.entries(id2label) : Object.entries(label2id ?? {}).map(([name, id]) => [id, name]);
  const names = new Map(entries.map(([id, name]) => [Number(id), String(name)]));
  const labels = entries.map((_, id) => names.get(id));
  if (labels.includes(undefined)) throw new InputError("config.json must number its labels 0, 1, 2… with no gap");
  return labels.length > 0 ? (labels as string[]) : undefined;
}

/** One name a class. A lone output has two classes, and a lone name is that of the second. */
export function classLabels(names: readonly string[] | undefined, outputs: number): string[] {
  const classes = Math.max(outputs, 2);
  if (names === undefined) return Array.from({ length: classes }, (_, index) => String(index));
  if (outputs === 1 && names.length === 1) {
    return names[0] === "LABEL_0" ? ["LABEL_0", "LABEL_1"] : [`not ${names[0]}`, names[0]];
  }
  if (names.length !== classes) {
    throw new InputError(`The model has ${outputs} outputs, but there are ${names.length} labels: ${names.join(", ")}`);
  }
  const repeated = names.find((name, index) => names.indexOf(name) !== index);
  if (repeated !== undefined) throw new InputError(`Two of the model's classes have the label "${repeated}"`);
  return [...names];
}
