import { type StopFlag, withStopFlag } from "./stop.js";

export interface TaskContext<Progress = never> {
  /** Raised once the caller has cancelled. The task then returns what it has. */
  readonly stop: StopFlag;
  /** Present when the caller listens. */
  readonly report?: (progress: Progress) => void;
}

/** A job's unit of work. The same function runs in a worker or on the caller's thread. */
export type Task<Input, Output, Progress = never> = (input: Input, context: TaskContext<Progress>) => Promise<Output>;

export interface RunOptions<Progress> {
  readonly signal?: AbortSignal;
  readonly onProgress?: (progress: Progress) => void;
}

/** Runs a task on the caller's thread, with the options of `Pool.run`. */
export function runHere<Input, Output, Progress>(
  task: Task<Input, Output, Progress>,
  input: Input,
  { signal, onProgress }: RunOptions<Progress> = {},
): Promise<Output> {
  return withStopFlag(signal, (stop) => task(input, { stop, report: onProgress }));
}
