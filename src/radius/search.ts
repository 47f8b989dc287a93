// Drives the core's search for one text, step by step. native/radius/operations.cpp is the other side.
import { type Core, Resource } from "../engine/core.js";
import type { Candidates } from "../models/classifier.js";
import type { Deadline } from "./deadline.js";
import type { NativeScorer } from "./native-scorer.js";
import { type Attack, type Case, paperImportance, Referee } from "./referee.js";
import { noAttack, type RadiusBounds, type RadiusResult } from "./result.js";
import type { SearchOptions } from "./search-options.js";

/** One of several threads on the same text. `attackDistance[0]` is the least that any of them has confirmed. */
export interface Shard {
  readonly index: number;
  readonly count: number;
  readonly attackDistance: Int32Array;
}

export interface SearchJob extends Case {
  readonly core: Core;
  readonly scorer?: NativeScorer;
  readonly options: SearchOptions;
  readonly deadline: Deadline;
  readonly known?: RadiusResult;
  readonly shard?: Shard;
  readonly report?: (bounds: RadiusBounds) => void;
}

export type SearchOutcome = RadiusBounds &
  Pick<RadiusResult, "stoppedBy" | "levels" | "importance" | "work" | "queries" | "backend">;

interface Step extends Partial<Candidates> {
  readonly safeRadius: number;
  readonly completedLevel: number;
  readonly work: number;
  readonly finished: number;
  readonly usedGpu: number;
  readonly wantsForecast: number;
  readonly estimates: Float32Array;
}

type Answer = { readonly margins: Float32Array } | { readonly forecast: Float32Array };

const unlimited = 2 ** 31 - 1;
/** Suspects are scored one by one, so few go into a step. */
const suspectsPerStep = 16;

export function attackOf(bounds: RadiusBounds): Attack | undefined {
  const { attackDistance, adversarial, adversarialPair, adversarialLabel, substitutions } = bounds;
  if (attackDistance === null) return undefined;
  const pair = adversarialPair === undefined ? {} : { adversarialPair };
  return { attackDistance, adversarial, ...pair, adversarialLabel, substitutions };
}

function lowerTo(cell: Int32Array, value: number): number {
  let seen = Atomics.load(cell, 0);
  while (value < seen) seen = Atomics.compareExchange(cell, 0, seen, value);
  return seen;
}

export class RadiusSearch {
  private readonly referee: Referee;
  private readonly margin: number;
  private readonly levels: NonNullable<RadiusResult["levels"]>;
  private safeRadius: number;
  private work = 0;
  private lastAttack?: { readonly attack: Attack; readonly spent: number };
  private usedGpu = false;

  constructor(private readonly job: SearchJob) {
    this.referee = new Referee(job, job.known && attackOf(job.known));
    this.margin = job.decision.margin(job.scores, job.label);
    this.levels = [...(job.known?.levels ?? [])];
    this.safeRadius = Math.min(job.known?.safeRadius ?? 0, job.prepared.table.space.slots.length);
  }

  async run(): Promise<SearchOutcome> {
    const search = this.open();
    try {
      const stoppedBy = await this.drive(search);
      const { levels, work, referee } = this;
      return {
        ...this.bounds(),
        stoppedBy,
        levels,
        importance: this.importance(search),
        work,
        queries: referee.queries,
        ...(this.usedGpu && { backend: "cuda" }),
      };
    } finally {
      search.release();
    }
  }

  private open(): Resource {
    const { core, scorer, prepared, options, shard } = this.job;
    if (scorer) {
      const unchanged = { swaps: new Int32Array(0), ends: new Int32Array(1) };
      const { margins } = scorer.resource.call<{ margins: Float32Array }>("radius.score", unchanged);
      this.referee.requireAgreement(margins[0], this.margin, scorer.tolerance);
    }
    return new Resource(core, "radius.search", {
      scorer: scorer?.resource.handle,
      firstSwap: prepared.table.firstSwap,
      followsPaper: options.strategy === "paper",
      attackOnly: options.attackOnly,
      maxRadius: Math.min(options.maxRadius ?? unlimited, unlimited),
      safeRadius: this.safeRadius,
      hostBatch: scorer ? suspectsPerStep : prepared.batchSize,
      hasForecasts: prepared.forecast !== undefined,
      scorerBatch: scorer?.batchSize ?? 1,
      shard: shard?.index ?? 0,
      shards: shard?.count ?? 1,
    });
  }

  private async drive(search: Resource): Promise<RadiusResult["stoppedBy"]> {
    const { deadline, options, shard, report } = this.job;
    let reported: RadiusBounds | undefined;
    let answer: Answer | undefined;
    for (;;) {
      const ownDistance = this.referee.attack?.attackDistance ?? unlimited;
      const attackDistance = shard ? lowerTo(shard.attackDistance, ownDistance) : ownDistance;
      const step = search.call<Step>("radius.step", { ...answer, attackDistance, room: Math.max(this.room(), 1) });
      this.note(step);
      if (
        report &&
        (reported?.safeRadius !== this.safeRadius || (reported.attackDistance ?? unlimited) > ownDistance)
      ) {
        reported = this.bounds();
        report(reported);
      }
      if (step.finished) return options.attackOnly ? "attack-only" : "max-radius";
      if (deadline.reason) return deadline.reason;
      if (this.room() <= 0) return "budget";
      answer = step.ends && (await deadline.within(this.answer(step as Step & Candidates)));
      if (step.ends && !answer) return deadline.reason;
      await deadline.giveWay();
    }
  }

  /** What is left of the budget and the patience. An attack counts every query, with one kept back to confirm a flip. */
  private room(): number {
    const { options, scorer } = this.job;
    const { attack, queries } = this.referee;
    const spent = options.attackOnly && !scorer ? queries + 1 : this.work;
    if (attack !== this.lastAttack?.attack) this.lastAttack = attack && { attack, spent };
    const givesUpAt =
      options.attackOnly && this.lastAttack ? this.lastAttack.spent + (options.patience ?? Infinity) : Infinity;
    return Math.min(Math.min(options.budget ?? Infinity, givesUpAt) - spent, unlimited);
  }

  private async answer(step: Step & Candidates): Promise<Answer> {
    return step.wantsForecast
      ? { forecast: await this.referee.forecast(step.swaps) }
      : { margins: await this.marginsOf(step) };
  }

  private marginsOf(step: Step & Candidates): Promise<Float32Array> {
    const { scorer, options, decision, label } = this.job;
    if (scorer) return this.referee.checkEstimates(step, step.estimates, scorer.tolerance);
    if (options.strategy === "paper") return this.referee.scoreBatch(step, paperImportance(this.job));
    return this.referee.scoreBatch(step, (scores) => decision.margin(scores, label));
  }

  private note({ safeRadius, completedLevel, work, usedGpu, ends }: Step): void {
    // A shard can come upon an attack in another shard's part of a level that it has finished itself.
    const ceiling = this.job.shard ? (this.referee.attack?.attackDistance ?? unlimited) - 1 : unlimited;
    this.safeRadius = Math.min(safeRadius, ceiling);
    this.work = work;
    this.usedGpu = usedGpu === 1;
    // An open question may hold this level's attack.
    if (ends || completedLevel <= (this.levels.at(-1)?.safeRadius ?? 0)) return;
    const { attackDistance, seconds } = this.bounds();
    this.levels.push({ safeRadius: completedLevel, attackDistance, seconds });
  }

  private bounds(): RadiusBounds {
    return { safeRadius: this.safeRadius, ...(this.referee.attack ?? noAttack), seconds: this.job.deadline.seconds };
  }

  private importance(search: Resource): RadiusResult["importance"] {
    const { prepared, options, decision, scores, label } = this.job;
    const { margins } = search.call<{ margins: Float32Array }>("radius.singleMargins");
    const { space, firstSwap } = prepared.table;
    const before = options.strategy === "paper" ? decision.confidences(scores)[label] : this.margin;
    return space.slots.flatMap(({ side, start, end, word }, slot) => {
      const least = margins.subarray(firstSwap[slot], firstSwap[slot + 1]).reduce((a, b) => Math.min(a, b));
      return Number.isFinite(least) ? [{ side, start, end, word, drop: Math.round((before - least) * 1e3) / 1e3 }] : [];
    });
  }
}
