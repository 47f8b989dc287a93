// How much each token's embedding moves the logits, to first order. It only ever orders candidates.
//
// The true gradient of a confident model is nearly noise. Holding the attention weights and the normalisations' scales
// fixed and skipping the feed-forward blocks ranks swaps far better, and costs a sixth of a forward pass.
import type { Tensor } from "../runtime.js";
import type { Trials } from "../token-model.js";
import type { LayerNames } from "./architectures.js";
import type { Builder } from "./builder.js";

/** The names under which the forward graph gives what is held fixed. */
export const traced = {
  scale: (norm: string): string => `${norm}.scale`,
  attention: (names: LayerNames): string => `${names.value}.attention`,
  summary: "summary",
};

/** The graph's inputs beside those that `traced` names. */
export function backwardFeeds(direction: Float32Array, length: number, trials: Trials): Record<string, Tensor> {
  const list = (values: readonly number[]): Tensor => ({
    type: "int32",
    data: Int32Array.from(values),
    dims: [values.length],
  });
  return {
    direction: { type: "float32", data: direction, dims: [1, direction.length] },
    isFirst: { type: "float32", data: new Float32Array(length).fill(1, 0, 1), dims: [length, 1] },
    places: list(trials.places),
    words: list(trials.words),
  };
}

export class Backward {
  constructor(private readonly graph: Builder) {}

  /** For each trial, the word's embedding times the gradient of direction·logits at the place. */
  effects(): string {
    const { graph } = this;
    let gradient = this.throughHead();
    for (let layer = graph.architecture.layers - 1; layer >= 0; layer--) gradient = this.throughLayer(layer, gradient);
    gradient = this.throughNorm("embeddings.LayerNorm", gradient);
    const atPlaces = graph.node("Gather", [gradient, graph.input("places", "int32", ["trials"])]);
    const words = graph.lookUp("embeddings.word_embeddings", graph.input("words", "int32", ["trials"]));
    return graph.node("ReduceSum", [graph.node("Mul", [atPlaces, words]), graph.integers([1])], { keepdims: 0 });
  }

  private input(name: string, rank = 2): string {
    return this.graph.input(
      name,
      "float32",
      Array.from({ length: rank }, (_, axis) => `${name}${axis}`),
    );
  }

  private throughDense(name: string, gradient: string): string {
    const { graph } = this;
    return graph.node("MatMul", [gradient, graph.weight(`${name}.weight`, [undefined, graph.architecture.width])]);
  }

  private throughNorm(name: string, gradient: string): string {
    const { graph } = this;
    const weighted = graph.node("Mul", [gradient, graph.weight(`${name}.weight`, [graph.architecture.width])]);
    const centred = graph.node("Sub", [weighted, graph.node("ReduceMean", [weighted, graph.integers([1])])]);
    return graph.node("Mul", [centred, this.input(traced.scale(name))]);
  }

  private throughHead(): string {
    const { graph } = this;
    const [dense, activation, output] = graph.architecture.head;
    const summary = this.input(traced.summary);
    const slope =
      activation === "Relu"
        ? graph.node("Sign", [summary])
        : graph.node("Sub", [graph.scalar(1), graph.node("Mul", [summary, summary])]);
    return this.throughDense(dense, graph.node("Mul", [this.throughDense(output, this.input("direction")), slope]));
  }

  private throughLayer(layer: number, outer: string): string {
    const { graph } = this;
    const { heads, width, layers } = graph.architecture;
    const names = graph.namesOf(layer);
    const gradient = this.throughNorm(names.attentionNorm, this.throughNorm(names.outputNorm, outer));
    const contexts = graph.reshape(this.throughDense(names.mixed, gradient), [1, -1, heads, width / heads]);
    const attention = graph.transpose(this.input(traced.attention(names), 4), [0, 1, 3, 2]);
    const values = graph.node("MatMul", [attention, graph.transpose(contexts, [0, 2, 1, 3])]);
    const attended = this.throughDense(names.value, graph.reshape(graph.transpose(values, [0, 2, 1, 3]), [-1, width]));
    // The last layer was computed for the first token alone.
    const residual = layer === layers - 1 ? graph.node("Mul", [gradient, this.input("isFirst")]) : gradient;
    return graph.node("Add", [attended, residual]);
  }
}
