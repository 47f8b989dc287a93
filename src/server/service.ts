import { once } from "node:events";
import type { RunOptions } from "../engine/task.js";

export interface Timed {
  readonly seconds: number;
}

/** One piece of work. It is plain JSON, so that it can cross to another machine. */
export interface Order<Input, Result> {
  readonly input: Input;
  /** Seconds in all, those that `earlier` took included. Null for no limit. */
  readonly timeout: number | null;
  /** The result of an attempt that was cut short. */
  readonly earlier?: Result;
}

/** Something that this process computes on a pool of threads. */
export interface Service<Input, Result extends Timed, Progress = never> {
  /** How many attempts can run at once. */
  readonly workers: number;
  /** Searches for at most `order.timeout` more seconds. On abort it returns what it has. */
  attempt(order: Order<Input, Result>, options: RunOptions<Progress>): Promise<Result>;
  /** Whether the attempt may have ended only because it was stopped. */
  isCut(result: Result): boolean;
  close(): Promise<void>;
}

export interface DispatchOptions<Progress> extends RunOptions<Progress> {
  /** Seconds that the order may spend in queues. After them it ends with what it has. */
  readonly mostWait?: number;
}

/** Gets an order done, here or elsewhere. The result is undefined if the order ended before anything was tried. */
export type Dispatch<Input, Result, Progress = never> = (
  order: Order<Input, Result>,
  options: DispatchOptions<Progress>,
) => Promise<Result | undefined>;

export async function untilAborted(signal: AbortSignal): Promise<void> {
  if (!signal.aborted) await once(signal, "abort");
}
