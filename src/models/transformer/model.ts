import { InputError } from "../../errors.js";
import type { OpenOptions, TokenModel } from "../token-model.js";
import { loadTokenizer } from "../tokenizer/tokenizer.js";
import { Builder, findTensor } from "./builder.js";
import { readCheckpoint, runBatch } from "./encoder.js";
import { Forward } from "./forward.js";

/** A sequence classifier from its safetensors weights. Whatever they are stored as, it computes in float32. */
export async function openTransformer(path: string, options: OpenOptions): Promise<TokenModel> {
  const checkpoint = await readCheckpoint(path, options.config);
  const { architecture } = checkpoint;
  const { head, width, innerWidth, layers } = architecture;
  if (!findTensor(checkpoint, `${head[0]}.weight`) || !findTensor(checkpoint, `${head[2]}.weight`)) {
    throw new InputError(`${path} has no classification head. Use a model fine-tuned for sequence classification`);
  }
  const graph = new Builder(checkpoint);
  const [positions] = graph.tensor("embeddings.position_embeddings.weight", [undefined, width]).shape;
  const config = { ...options.config, max_position_embeddings: positions };
  const tokenizer = await loadTokenizer(options.folder, { ...options, config });
  const [outputs] = graph.tensor(`${head[2]}.weight`, [undefined, width]).shape;
  graph.output("logits", new Forward(graph).logits(head), "float32", ["texts", outputs]);
  const session = await graph.open(options);
  const { type } = graph.tensor("embeddings.word_embeddings.weight", [undefined, width]);
  return {
    tokenizer,
    outputs,
    scoreKind: "logit",
    provenance: { precision: type === "float32" ? type : `${type} weights, run in float32`, runtime: session.runtime },
    costPerToken: Math.max(layers - 1, 1) * width * (4 * width + 2 * innerWidth),
    run: (inputs) => runBatch(session, architecture, inputs),
    close: () => session.close(),
  };
}
