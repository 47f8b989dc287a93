import { decideBoxes, decideQuery } from "../boxes/decide.js";
import { boxOptionsSchema } from "../boxes/options.js";
import { type SubjectData, withSubject } from "../boxes/subject.js";
import { parseOptions } from "../engine/options.js";
import type { Task } from "../engine/task.js";
import type { BoxInput, BoxOutput } from "./box-service.js";

/** The networks that were named at start. Reading and hashing one again would cost more than most boxes do. */
const named = new Map<string, SubjectData>();

async function readOnce(path: string): Promise<SubjectData> {
  const data = named.get(path) ?? (await withSubject(path, async (subject) => subject.data));
  named.set(path, data);
  return data;
}

export const verify: Task<BoxInput, BoxOutput> = async ({ network, problem, options }, { stop }) => {
  const source = typeof network === "string" ? await readOnce(network) : network;
  const settings = { ...parseOptions(boxOptionsSchema, options), threads: 1, stop };
  if ("query" in problem) return decideQuery(source, problem.query, settings);
  const [result] = await decideBoxes(source, [problem.box], problem.label, settings);
  return result;
};
