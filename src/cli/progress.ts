import { SingleBar } from "cli-progress";
import { printable } from "./terminal.js";

const millisecondsBetweenLogLines = 10_000;

export interface Progress {
  update(done: number, note?: string): void;
  /** Call it before printing anything else, and also on failure. */
  stop(): void;
}

/** A bar on stderr, or a line now and then when stderr is not a terminal. */
export function startProgress(total: number, unit: string, done = 0): Progress {
  const bar = new SingleBar({
    format: `${process.stderr.isTTY ? "{bar} " : ""}{value}/{total} ${unit}, {duration_formatted} {note}`,
    barsize: 24,
    stream: process.stderr,
    noTTYOutput: true,
    notTTYSchedule: millisecondsBetweenLogLines,
    clearOnComplete: process.stderr.isTTY,
    linewrap: true,
  });
  bar.start(total, done, { note: "" });
  return { update: (value, note = "") => bar.update(value, { note: printable(note) }), stop: () => bar.stop() };
}
