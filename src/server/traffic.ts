import { setTimeout as sleep } from "node:timers/promises";
import type { FastifyReply } from "fastify";
import { Jobs } from "./jobs.js";
import { Refusal } from "./refusal.js";

const drainPollMilliseconds = 20;

/** The work that a server has in hand: it bounds the amount, and winds it down. */
export class Traffic {
  readonly jobs = new Jobs();
  private readonly requests = new Map<FastifyReply, AbortController>();
  isClosing = false;

  constructor(private readonly mostRequests: number) {}

  get size(): number {
    return this.requests.size;
  }

  /** Why a new request would be refused now. */
  get obstacle(): Refusal | undefined {
    if (this.isClosing) return new Refusal(503, "The server is shutting down");
    return this.size >= this.mostRequests
      ? new Refusal(429, `The queue is full: ${this.size} requests are in hand`)
      : undefined;
  }

  /** Counts a request from before its body is read until its connection is done with it. */
  admit(reply: FastifyReply): void {
    const { obstacle } = this;
    if (obstacle) throw obstacle;
    this.hold(reply);
  }

  /** Counts a request that only collects a job's results, which is welcome even while the server shuts down. */
  hold(reply: FastifyReply): void {
    if (this.size >= this.mostRequests) throw this.obstacle;
    const controller = new AbortController();
    this.requests.set(reply, controller);
    reply.raw.once("close", () => {
      this.requests.delete(reply);
      if (!reply.raw.writableFinished) controller.abort();
    });
  }

  /** Aborts when the client hangs up, or the grace period ends. */
  signalOf(reply: FastifyReply): AbortSignal {
    return this.requests.get(reply)?.signal ?? AbortSignal.abort();
  }

  /** Lets the work in hand go on for a while, then has it answer with its bounds so far. */
  async drain(graceSeconds: number, answerSeconds: number): Promise<void> {
    this.isClosing = true;
    await this.idle(graceSeconds);
    for (const controller of this.requests.values()) controller.abort();
    for (const job of this.jobs.running) void job.cancel("The server is shutting down");
    await this.idle(answerSeconds);
  }

  private async idle(seconds: number): Promise<void> {
    const end = performance.now() + seconds * 1000;
    while (this.size + this.jobs.running.length > 0 && performance.now() < end) await sleep(drainPollMilliseconds);
  }
}
