// Where the queries of a list are decided.
import type { BoxOptions } from "../boxes/options.js";
import type { Query } from "../boxes/query.js";
import type { QueryResult } from "../boxes/result.js";
import { defaultThreads } from "../boxes/threads.js";
import { verifyQuery } from "../boxes/verify.js";
import { packageFile } from "../engine/paths.js";
import type { Task } from "../engine/task.js";
import type { Verify } from "./instance.js";

export interface QuerySolver {
  /** How many queries to keep in hand. */
  readonly concurrency: number;
  /** The network is an ONNX file's path. A result's `seconds` and the timeout leave out any time in a queue. */
  readonly verify: Verify<string>;
}

interface QueryJob {
  readonly network: string;
  readonly query: Query;
  readonly options: BoxOptions;
}

export const decideInWorker: Task<QueryJob, QueryResult> = ({ network, query, options }, { stop }) =>
  verifyQuery(network, query, { ...options, threads: 1, stop });

/** Each thread takes whole instances. With fewer instances than threads, each in turn is split over them all. */
export async function openSolver(
  instances: number,
  threads = defaultThreads(),
): Promise<QuerySolver & { close?(): Promise<void> }> {
  if (threads === 1 || instances < threads) return { concurrency: 1, verify: verifyQuery };
  const { Pool } = await import("../engine/pool.js");
  const pool = new Pool(packageFile("dist/worker.js"), threads);
  return {
    // The next properties are read while the workers are busy.
    concurrency: 2 * threads,
    verify: (network, query, { signal, ...options }) =>
      pool.run("vnnlib.query", { network, query, options }, { signal }),
    close: () => pool.close(),
  };
}
