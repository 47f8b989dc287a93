// A multi-level feedback queue. Work starts in the first lane and sinks as it proves hard. The deeper lanes may not
// take every worker, so an easy request always finds one that no hard request holds.
import type { DispatchOptions, Order, Service, Timed } from "./service.js";

/** The milliseconds that an attempt may stay in each lane while other work waits for it. */
const slices = [40, 500, 2000];
const lastLane = slices.length - 1;
const recheckMilliseconds = 10;
const leastTimeout = 0.01;

/** Workers beyond the cores, one for each lane above the last. They are busy only while hard work runs. */
export const spareWorkers = lastLane;

interface Waiter {
  readonly ticket: number;
  admit(): void;
}

export interface ScheduleOptions<Progress> extends DispatchOptions<Progress> {
  /** Start in the last lane, for work that nobody is waiting on. */
  readonly isBulk?: boolean;
}

export class Scheduler<Input, Result extends Timed, Progress> {
  private readonly running = slices.map(() => 0);
  private readonly waiting = slices.map(() => new Set<Waiter>());
  private tickets = 0;

  constructor(private readonly service: Service<Input, Result, Progress>) {}

  async run(order: Order<Input, Result>, options: ScheduleOptions<Progress>): Promise<Result | undefined> {
    const place = { lane: options.isBulk ? lastLane : 0 };
    let result = order.earlier;
    let wait = (options.mostWait ?? Infinity) * 1000;
    for (;;) {
      const asked = performance.now();
      if (!(await this.admission(place.lane, wait, options.signal))) return result;
      wait -= performance.now() - asked;
      const attempt = await this.attempt({ ...order, earlier: result }, place, options);
      result = attempt.result;
      if (!attempt.wasPreempted || !this.service.isCut(result)) return result;
      place.lane = Math.min(place.lane + 1, lastLane);
    }
  }

  private async attempt(
    { input, timeout, earlier }: Order<Input, Result>,
    place: { lane: number },
    { signal, onProgress }: ScheduleOptions<Progress>,
  ): Promise<{ result: Result; wasPreempted: boolean }> {
    const controller = new AbortController();
    const cancel = (): void => controller.abort();
    let wasPreempted = false;
    const review = (): void => {
      if (this.sink(place)) {
        timer = setTimeout(review, slices[place.lane]);
      } else if (this.holdsUpOthers(place.lane)) {
        wasPreempted = true;
        cancel();
      } else {
        timer = setTimeout(review, recheckMilliseconds);
      }
    };
    let timer = setTimeout(review, slices[place.lane]);
    signal?.addEventListener("abort", cancel);
    if (signal?.aborted) cancel();
    try {
      const used = earlier?.seconds ?? 0;
      const order = { input, earlier, timeout: timeout && Math.max(timeout - used, Math.min(timeout, leastTimeout)) };
      const result = await this.service.attempt(order, { signal: controller.signal, onProgress });
      return { result: used > 0 ? { ...result, seconds: used + result.seconds } : result, wasPreempted };
    } finally {
      clearTimeout(timer);
      signal?.removeEventListener("abort", cancel);
      this.running[place.lane]--;
      this.admitWaiters();
    }
  }

  private get hasSpares(): boolean {
    return this.service.workers > spareWorkers;
  }

  /** Whether this lane and the deeper ones together may hold one more worker. */
  private hasRoom(lane: number): boolean {
    const held = this.running.slice(lane).reduce((total, count) => total + count);
    return held < Math.max(1, this.service.workers - lane);
  }

  private mayStart(lane: number): boolean {
    // Spares stay idle while all work is easy: more threads than cores would only share them, with colder caches.
    if (lane === 0 && this.hasSpares && this.running[0] >= this.service.workers - spareWorkers) return false;
    return slices.every((_, above) => above > lane || this.hasRoom(above));
  }

  /** Moves a running attempt one lane down without stopping it, so that nothing is lost while there is room. */
  private sink(place: { lane: number }): boolean {
    const next = place.lane + 1;
    if (next > lastLane || this.waiting[next].size > 0 || !this.hasRoom(next)) return false;
    this.running[place.lane]--;
    this.running[next]++;
    place.lane = next;
    this.admitWaiters();
    return true;
  }

  private holdsUpOthers(lane: number): boolean {
    // The last lane gives way only if memory left no room for spare workers.
    if (lane === lastLane && this.hasSpares) return false;
    return this.waiting.some((waiters, other) => other <= Math.min(lane, lastLane - 1) && waiters.size > 0);
  }

  /** Resolves to true once a worker is taken, or to false if the wait or the caller ends first. */
  private admission(lane: number, milliseconds: number, signal?: AbortSignal): Promise<boolean> | boolean {
    if (signal?.aborted || milliseconds <= 0) return false;
    if (this.mayStart(lane)) {
      this.running[lane]++;
      return true;
    }
    return new Promise((resolve) => {
      const end = (isAdmitted: boolean): void => {
        this.waiting[lane].delete(waiter);
        clearTimeout(timer);
        signal?.removeEventListener("abort", giveUp);
        resolve(isAdmitted);
      };
      const giveUp = (): void => end(false);
      const waiter = { ticket: this.tickets++, admit: () => end(true) };
      const timer = Number.isFinite(milliseconds) ? setTimeout(giveUp, milliseconds) : undefined;
      signal?.addEventListener("abort", giveUp);
      this.waiting[lane].add(waiter);
    });
  }

  /** Among the lanes with room, whoever has waited longest goes first. Without spares, the first lane does. */
  private admitWaiters(): void {
    for (;;) {
      const heads = this.waiting.flatMap(([waiter], lane) => (waiter && this.mayStart(lane) ? [{ waiter, lane }] : []));
      if (this.hasSpares) heads.sort((first, second) => first.waiter.ticket - second.waiter.ticket);
      const [next] = heads;
      if (next === undefined) return;
      this.running[next.lane]++;
      next.waiter.admit();
    }
  }
}
