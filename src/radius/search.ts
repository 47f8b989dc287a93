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
  /** The bounds to start from. */
  readonly known?: RadiusResult;
  readonly shard?: Shard;
  readonly report?: (bounds: RadiusBounds) => void;
}

export type SearchOutcome = RadiusBounds &
  Pick<RadiusResult, "stoppedBy" | "levels" | "importance" | "work" | "queries" | "scorer" | "tolerance" | "backend">;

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

/** The core's largest integer. As an attack distance, it means that there is no attack. */
export const unlimited = 2 ** 31 - 1;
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
  /** What had been spent when the attack last improved. */
  private lastAttack?: { readonly attack: Attack; readonly spent: number };
  private reported?: RadiusBounds;
  private usedGpu: boolean;

  constructor(private readonly job: SearchJob) {
    const { known, scorer } = job;
    this.referee = new Referee(job, known && attackOf(known));
    this.margin = job.decision.margin(job.scores, job.label);
    // A row of the black-box path must not rest on the LSTM scorer's assumption.
    const proven = known?.scorer === "lstm" && scorer === undefined ? undefined : known;
    this.levels = [...(proven?.levels ?? [])];
    this.safeRadius = Math.min(proven?.safeRadius ?? 0, job.prepared.table.space.slots.length);
    this.usedGpu = proven?.backend === "cuda";
  }

  async run(): Promise<SearchOutcome> {
    const search = this.open();
    try {
      const stoppedBy = await this.drive(search);
      const { levels, work, referee } = this;
      const { scorer } = this.job;
      return {
        ...this.bounds(),
        stoppedBy,
        levels,
        importance: this.importance(search),
        work,
        queries: referee.queries,
        scorer: scorer?.kind ?? "black-box",
        tolerance: scorer?.tolerance ?? referee.batchTolerance,
        ...(this.usedGpu && { backend: "cuda" }),
      };
    } finally {
      this.referee.dismiss();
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
    const { deadline, options, shard } = this.job;
    let answer: Answer | undefined;
    for (;;) {
      const ownDistance = this.referee.attack?.attackDistance ?? unlimited;
      const attackDistance = shard ? lowerTo(shard.attackDistance, ownDistance) : ownDistance;
      const room = Math.max(Math.min(this.budgetLeft(), this.patienceLeft(), unlimited), 1);
      const step = search.call<Step>("radius.step", { ...answer, attackDistance, room });
      const needsAudit = step.safeRadius > this.safeRadius && this.referee.owesAudit;
      if (needsAudit && !(await deadline.within(this.referee.audit()))) return deadline.reason;
      this.note(step);
      this.reportImprovement();
      if (step.finished) return options.attackOnly ? "attack-only" : "max-radius";
      if (deadline.reason) return deadline.reason;
      if (this.budgetLeft() <= 0) return "budget";
      if (this.patienceLeft() <= 0) return "attack-only";
      answer = step.ends && (await deadline.within(this.answer(step as Step & Candidates)));
      if (step.ends && !answer) return deadline.reason;
      await deadline.giveWay();
    }
  }

  /** An attack on a black box counts every query, with one kept back to confirm a flip. */
  private spent(): number {
    const { options, scorer } = this.job;
    return options.attackOnly && !scorer ? this.referee.queries + 1 : this.work;
  }

  private budgetLeft(): number {
    return (this.job.options.budget ?? Infinity) - this.spent();
  }

  private patienceLeft(): number {
    const { attackOnly, patience } = this.job.options;
    const { attack } = this.referee;
    if (!attackOnly || patience === undefined || attack === undefined) return Infinity;
    if (attack !== this.lastAttack?.attack) this.lastAttack = { attack, spent: this.spent() };
    return this.lastAttack.spent + patience - this.spent();
  }

  private reportImprovement(): void {
    const { report } = this.job;
    if (report === undefined) return;
    const bounds = this.bounds();
    const { safeRadius, attackDistance } = this.reported ?? {};
    if (bounds.safeRadius === safeRadius && bounds.attackDistance === attackDistance) return;
    this.reported = bounds;
    report(bounds);
  }

  private async answer(step: Step & Candidates): Promise<Answer> {
    return step.wantsForecast
      ? { forecast: await this.referee.forecast(step.swaps) }
      : { margins: await this.marginsOf(step) };
  }

  private marginsOf(step: Step & Candidates): Promise<Float32Array> {
    const { scorer, options } = this.job;
    if (scorer) return this.referee.checkEstimates(step, step.estimates, scorer.tolerance);
    return this.referee.scoreBatch(step, options.strategy === "paper" ? paperImportance(this.job) : undefined);
  }

  private note({ safeRadius, completedLevel, work, usedGpu, ends }: Step): void {
    // A shard can come upon an attack in another shard's part of a level that it has finished itself.
    const ceiling = this.job.shard ? (this.referee.attack?.attackDistance ?? unlimited) - 1 : unlimited;
    this.safeRadius = Math.min(safeRadius, ceiling);
    this.work = work;
    this.usedGpu ||= usedGpu === 1;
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
