import { verifyBox, verifyQuery } from "../boxes/verify.js";
import type { Task } from "../engine/task.js";
import type { BoxInput, BoxOutput } from "./box-service.js";

export const verify: Task<BoxInput, BoxOutput> = ({ network, problem, options }, { stop }) => {
  const alone = { ...options, threads: 1, stop };
  return "query" in problem
    ? verifyQuery(network, problem.query, alone)
    : verifyBox(network, problem.box, problem.label, alone);
};
