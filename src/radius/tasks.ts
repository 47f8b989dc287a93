// The radius job as a pool thread runs it. Each pool serves one model, given as the threads' workerData.
import { workerData } from "node:worker_threads";
import type { Task } from "../engine/task.js";
import { type Assignment, Certifier, type CertifierInfo } from "./certifier.js";
import type { RadiusBounds, RadiusResult } from "./result.js";

let opening: Promise<Certifier> | undefined;

function certifier(): Promise<Certifier> {
  opening ??= Certifier.open(workerData);
  return opening;
}

export const describe: Task<undefined, CertifierInfo> = async () => (await certifier()).info;

export const certify: Task<Assignment, RadiusResult, RadiusBounds> = async (assignment, context) =>
  (await certifier()).certify(assignment, context);
