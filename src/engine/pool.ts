import { MessageChannel, type MessagePort, receiveMessageOnPort } from "node:worker_threads";
import { Piscina } from "piscina";
import { InputError } from "../errors.js";
import { type StopFlag, withStopFlag } from "./stop.js";
import type { RunOptions } from "./task.js";

/** What the worker's entry file receives and returns. Error classes do not survive the crossing, hence `refusal`. */
export interface TaskMessage {
  readonly task: string;
  readonly input: unknown;
  readonly stop: StopFlag;
  readonly port?: MessagePort;
}
export type TaskReply = { readonly output: unknown } | { readonly refusal: string };

export class Pool {
  private readonly piscina: Piscina<TaskMessage, TaskReply>;

  /** Workers start when they are first needed, and idle ones do not keep the process alive. */
  constructor(
    entryFile: string,
    readonly threads: number,
    workerData?: unknown,
  ) {
    this.piscina = new Piscina({
      filename: entryFile,
      minThreads: 0,
      maxThreads: threads,
      idleTimeout: Number.POSITIVE_INFINITY,
      workerData,
    });
  }

  /** Runs the task that the entry file knows by this name. */
  run<Output, Progress = never>(task: string, input: unknown, options: RunOptions<Progress> = {}): Promise<Output> {
    const { signal, onProgress } = options;
    return withStopFlag(signal, async (stop) => {
      const channel = onProgress && new MessageChannel();
      if (onProgress) channel?.port1.on("message", onProgress);
      try {
        const transferList = channel ? [channel.port2] : [];
        const reply = await this.piscina.run({ task, input, stop, port: channel?.port2 }, { transferList });
        if ("refusal" in reply) throw new InputError(reply.refusal);
        return reply.output as Output;
      } finally {
        if (channel) drain(channel.port1, onProgress);
      }
    });
  }

  /** Waits for the tasks in hand, then ends the workers. */
  close(): Promise<void> {
    return this.piscina.close();
  }
}

/** Progress travels on its own port, so some may arrive after the reply. */
function drain<Progress>(port: MessagePort, onProgress: (progress: Progress) => void): void {
  for (let entry = receiveMessageOnPort(port); entry; entry = receiveMessageOnPort(port)) onProgress(entry.message);
  port.close();
}
