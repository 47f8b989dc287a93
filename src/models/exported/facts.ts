// What an exported graph says about itself, without running it.
import { type Graph, type GraphNode, sizeOf } from "../onnx/graph.js";

const reshaping = /^(Identity|Reshape|Squeeze|Unsqueeze|Flatten|Cast)$/;
const random = /^(Random(Normal|Uniform)(Like)?|Bernoulli|Multinomial)$/;
const quantised = /Quantize|QLinear|QGemm|QAttention|Integer|NBits|Bnb4/;
/** These choose their scale from the whole batch. */
const dynamicallyQuantised = /DynamicQuantize|QAttention/;

function allNodes(graph: Graph): GraphNode[] {
  const subgraphs = (node: GraphNode): Graph[] =>
    [...node.attributes.values()].filter((value): value is Graph => typeof value === "object" && "nodes" in value);
  return graph.nodes.flatMap((node) => [node, ...subgraphs(node).flatMap(allNodes)]);
}

export interface GraphFacts {
  readonly precision: string;
  readonly randomOperator?: string;
  readonly mixesBatch: boolean;
  /** Every weight outside a look-up table is taken to be used once a token. */
  readonly costPerToken: number;
}

export function factsOf(graph: Graph): GraphFacts {
  const nodes = allNodes(graph);
  const find = (pattern: RegExp): string | undefined => nodes.find(({ op }) => pattern.test(op))?.op;
  const tables = new Set(nodes.filter(({ op }) => op === "Gather").map(({ inputs }) => inputs[0]));
  const weights = [...graph.constants].filter(([name]) => !tables.has(name));
  const largest = [...graph.constants.values()]
    .filter(({ type }) => type.includes("float"))
    .sort((first, second) => sizeOf(second.shape) - sizeOf(first.shape))[0];
  return {
    precision: find(quantised) ? "quantised" : (largest?.type ?? "float32"),
    randomOperator: find(random),
    mixesBatch: find(dynamicallyQuantised) !== undefined,
    costPerToken: weights.reduce((sum, [, { shape }]) => sum + sizeOf(shape), 1),
  };
}

/** Undefined if the operator that makes the output does not say. */
export function scoreKindOf(graph: Graph, output: string): "logit" | "probability" | undefined {
  const producers = new Map(graph.nodes.map((node) => [node.outputs[0], node]));
  let node = producers.get(output);
  for (let steps = 0; node && reshaping.test(node.op) && steps < producers.size; steps++) {
    node = producers.get(node.inputs[0]);
  }
  if (/^(Softmax|Sigmoid|HardSigmoid)$/.test(node?.op ?? "")) return "probability";
  return /^(Gemm|MatMul|Add|Conv|LogSoftmax|Reduce(Sum|Mean|Max))$/.test(node?.op ?? "") ? "logit" : undefined;
}
