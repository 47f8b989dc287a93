// The default region: one box whose first axes are learned faces, each of which cuts off a part of the other labels.
// A box on such axes is a convex polytope in embedding space, which can follow an intent far better than a box can.
import { InputError } from "../errors.js";
import { largestAt, rowsOf } from "../models/regions/points.js";
import { type Axis, axesOf, dot, identityAxes, meanOf, principalDirections, project, variancesOf } from "./algebra.js";
import type { RegionBox } from "./boxes.js";
import type { Corpus } from "./corpus.js";
import { chooseEdge } from "./edge.js";
import { listed } from "./labelled.js";
import type { Plan } from "./plan.js";
import { partOf, type Sample, thinned, where } from "./sample.js";
import { batchSize, noiseMapOf, train, type Workbench } from "./trainer.js";

const faceTraining = {
  faces: 128,
  epochs: 80,
  leastSteps: 1000,
  mostSteps: 20_000,
  learningRate: 0.01,
  noise: 0.6,
  decay: 10,
};
const usualContextAxes = 128;
const mostRowsForDirections = 10_000;
/** Faces are in logits. The other axes are scaled so that the widest has about the same deviation. */
const faceDeviation = 4;
/** Sides that separate nothing lie this many deviations from the label's mean. */
const reach = 5;
/** A label's deviation is blended with that of all rows, which counts as this many rows. */
const priorRows = 10;
/** The share of the label that may be lost for being too far from its centre. */
const remoteShare = 0.01;

export interface SeparatingAxes {
  /** The faces, then the direction of the label's centre, then principal directions that inform the head. */
  readonly axes: readonly Axis[];
  readonly faces: number;
}

/** Trains a softmax with one output for the label and many for each other one. A face is the label's lead over one. */
export async function learnFaces(
  bench: Workbench,
  rows: Sample,
  { label, excluded }: Pick<Corpus, "label" | "excluded">,
  faces: number,
): Promise<Axis[]> {
  const { epochs, leastSteps, mostSteps, learningRate, noise, decay } = faceTraining;
  const labels = [label, ...new Set(excluded)];
  const points = where(rows, (row) => labels.includes(row.label));
  const facesEach = Math.max(1, Math.floor(faces / (labels.length - 1)));
  const { network } = await train(
    bench,
    {
      points,
      classes: points.rows.map((row) => labels.indexOf(row.label)),
      hidden: [],
      classOfOutput: labels.flatMap((_, index) => Array(index === 0 ? 1 : facesEach).fill(index)),
      steps: Math.min(Math.max(Math.ceil((epochs * points.rows.length) / batchSize), leastSteps), mostSteps),
      learningRate,
      weightDecay: decay / points.rows.length,
      noiseMap: noiseMapOf(points, identityAxes(points.width), noise),
      seed: bench.seed,
    },
    "separating",
  );
  const [own, ...rivals] = axesOf(network.layers[0]);
  // Most outputs end up as copies that never lead on any row.
  const others = rowsOf(where(points, (row) => row.label !== label));
  const used = new Set(others.map((point) => largestAt(project(rivals, point))));
  return rivals
    .filter((_, index) => used.has(index))
    .map(({ normal, offset }) => ({
      normal: Array.from(own.normal, (value, axis) => value - normal[axis]),
      offset: own.offset - offset,
    }));
}

export async function separatingAxes(
  bench: Workbench,
  embeddings: Sample,
  corpus: Corpus,
  plan: Plan,
): Promise<SeparatingAxes> {
  const rows = partOf(embeddings, "train");
  const faces = await learnFaces(bench, rows, corpus, plan.faces ?? faceTraining.faces);
  const mean = meanOf(rows);
  const { directions, variances } = principalDirections(thinned(rows, mostRowsForDirections), mean);
  if (!(variances[0] > 0)) throw new InputError("Every training row has the same embedding");
  const centre = meanOf(partOf(rows, "train", [corpus.label]));
  const towardsCentre = Array.from(centre, (value) => value / (Math.hypot(...centre) || 1));
  const context = directions.slice(0, Math.min(plan.axes ?? usualContextAxes, rows.rows.length - 1));
  const others = [towardsCentre, ...context].map((direction) => {
    const normal = direction.map((value) => (value * faceDeviation) / Math.sqrt(variances[0]));
    return { normal, offset: -dot(normal, mean) };
  });
  return { axes: [...faces, ...others], faces: faces.length };
}

/** `points` are on the axes of `separatingAxes`. */
export function separatingBox(points: Sample, faces: number, { label, excluded }: Corpus, plan: Plan): RegionBox {
  const lowestFaces = (labels: readonly string[]): number[] => {
    const rows = rowsOf(partOf(points, "validation", labels));
    if (rows.length === 0)
      throw new InputError(`No validation row has the label ${listed(labels)}, so no edge can be set`);
    return rows.map((point) => Math.min(...point.subarray(0, faces)));
  };
  const edge = chooseEdge(lowestFaces([label]), lowestFaces(excluded), plan);
  const seen = where(points, (row) => row.source !== "test");
  const own = where(seen, (row) => row.label === label);
  const count = own.rows.length;
  const ofAll = variancesOf(seen);
  const spans = variancesOf(own).map(
    (variance, axis) => reach * Math.sqrt((count * variance + priorRows * ofAll[axis]) / (count + priorRows)),
  );
  const mean = meanOf(own);
  const lower = Array.from(mean, (value, axis) => (axis < faces ? edge : value - spans[axis]));
  const upper = Array.from(mean, (value, axis) => Math.max(value, lower[axis]) + spans[axis]);
  // Text unlike any training row can pass every face. What it lacks is likeness to the label's centre.
  const likeness = Float64Array.from(rowsOf(own), (point) => point[faces]).sort();
  const least = likeness[Math.floor(count * remoteShare)] - spans[faces] / Math.sqrt(count);
  lower[faces] = Math.max(lower[faces], least);
  return { lower: lower.map(Math.fround), upper: upper.map(Math.fround) };
}
