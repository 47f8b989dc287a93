// Each job through the library, the command and the server, on each back end, for one input and for many.
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { Backend } from "textcert";
import { probeBackend } from "../../dist/engine/backend.js";
import { boxJob, type Job, radiusJob, regionJob } from "../support/jobs.js";
import { type Figure, medianSeconds, runCommand, type Suite, type SuiteContext } from "../support/measure.js";
import { askBatch, type Server, serve } from "../support/services.js";

async function ask<Item extends object>(server: Server, job: Job<Item>, items: readonly Item[]): Promise<unknown> {
  if (items.length > 1) return askBatch(server, job.route, { ...job.settings, items });
  const { status, body } = await server.call(`/v1/${job.route}`, { ...job.settings, ...items[0] });
  if (status !== 200) throw new Error(body);
  return body;
}

/** The library and the server are timed with the model loaded, and the command from the start of Node. */
async function measure<Item extends object>(job: Job<Item>, backend: Backend, context: SuiteContext): Promise<void> {
  const engine = ["--backend", backend, "--threads", "1"];
  const library = await job.open(backend);
  const server = await serve(...job.serverFlags, ...engine);
  try {
    const warmUp = job.items.slice(-Math.ceil(job.items.length / 4));
    await library.run(warmUp);
    await ask(server, job, warmUp);
    for (const items of [job.items.slice(0, 1), job.items.slice(0, context.quick ? 20 : undefined)]) {
      const runs = items.length > 1 ? 1 : 5;
      const words = job.commandFor(items);
      const inLibrary = await medianSeconds(runs, () => library.run(items));
      const note = (through: Figure["through"], seconds: number): void => {
        const peer = through === "library" ? undefined : `${(seconds / inLibrary).toPrecision(3)} times the library`;
        context.record({
          what: `${job.name}, ${items.length}`,
          through,
          backend,
          value: 1000 * seconds,
          unit: "ms",
          peer,
        });
      };
      note("library", inLibrary);
      note("server", await medianSeconds(runs, () => ask(server, job, items)));
      note("command", await medianSeconds(runs, () => runCommand(...words, ...engine)));
    }
  } finally {
    await Promise.all([library.close(), server.stop()]);
  }
}

const suite: Suite = async (context) => {
  const backends = (["cuda", "native", "wasm"] as const).filter((name) => typeof probeBackend(name) !== "string");
  const folder = mkdtempSync(join(tmpdir(), "textcert-bench-"));
  const onEach = async <Item extends object>(job: Job<Item>): Promise<void> => {
    for (const backend of backends) await measure(job, backend, context);
  };
  try {
    await onEach(radiusJob({ set: "yelp", kind: "cnn", texts: 300, maxRadius: 3 }, folder));
    await onEach(radiusJob({ set: "mr", kind: "lstm", texts: 30, maxRadius: 2 }, folder));
    await onEach(boxJob(folder));
    await onEach(await regionJob(folder));
  } finally {
    rmSync(folder, { recursive: true });
  }
};

export default suite;
