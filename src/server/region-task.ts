// Region requests as a pool thread answers them. Each pool serves one folder, given as the thread's workerData.
import { workerData } from "node:worker_threads";
import type { Task } from "../engine/task.js";
import { openRegions, type RegionClassifier } from "../regions/classify.js";
import type { RegionResult, RegionSetup } from "./region-endpoint.js";

let opening: Promise<RegionClassifier> | undefined;

export const classify: Task<string, RegionResult> = async (text) => {
  const { folder, ...engine }: RegionSetup = workerData;
  opening ??= openRegions(folder, engine);
  const classifier = await opening;
  const start = performance.now();
  const [classification] = await classifier.classify([text]);
  return { ...classification, seconds: (performance.now() - start) / 1000 };
};
