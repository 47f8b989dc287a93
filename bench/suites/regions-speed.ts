// How long `regions fit` and `classify` take.
import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { openRegions } from "textcert";
import { openEmbedder } from "../../dist/models/embedding/embedder.js";
import { command, quantile, type Suite, type SuiteContext, timed, total } from "../support/measure.js";
import { corpus, robot, scratch } from "../support/regions.js";

const files = (["train", "val", "test", "out"] as const).flatMap((key) => [`--${key}`, String(robot[key])]);
const fit = ["fit", ...files, "--label", "positive", "--merge", "ambiguous=positive"];
const texts = corpus.rows.filter(({ source }) => source === "test").map(({ text }) => text);

async function commands({ record, quick }: SuiteContext): Promise<void> {
  const env = { ...process.env, TEXTCERT_CACHE: join(scratch, "cache") };
  const run = async (what: string, words: string[], backend: string, target?: string): Promise<void> => {
    const [value] = await timed(() =>
      execFileSync(process.execPath, [command, "regions", ...words, "--backend", backend], { env, stdio: "pipe" }),
    );
    record({ what, through: "command", backend, value, unit: "s", target });
  };
  await run("fit, embedding included", fit, "native", "under 90 s");
  if (!quick) await run("fit, embeddings cached", fit, "wasm");
  await run("fit, embeddings cached", fit, "native");
  await run("verify", ["verify", robot.out], "native");
  await run("classify one text", ["classify", robot.out, texts[0]], "native");
}

/** The two take turns on each batch, in both orders, so that neither gains from the other's warm cache. */
async function overhead({ record, quick }: SuiteContext): Promise<void> {
  const regions = await openRegions(robot.out, { threads: 1 });
  const embedder = await openEmbedder({ cache: false, threads: 1 });
  for (const size of [1, 255]) {
    const seconds: number[][] = [[], []];
    for (let turn = 0; turn < (size > 1 ? 8 : quick ? 100 : 500); turn++) {
      const start = (turn * size) % texts.length;
      const batch = texts.slice(start, start + size);
      const works = [() => regions.classify(batch), () => embedder.embed(batch)];
      for (const side of [turn % 2, 1 - (turn % 2)]) seconds[side].push((await timed<unknown>(works[side]))[0]);
    }
    const [classifying, embedding] = seconds.map((each) => `${(1000 * quantile(each, 0.5)).toFixed(2)} ms`);
    record({
      what: `classify over embedding alone, ${size} a call (median ${classifying})`,
      through: "library",
      value: total(seconds[0]) / total(seconds[1]),
      unit: "times",
      peer: `embedding ${embedding}`,
      target: "at most 1.1",
    });
  }
  await Promise.all([regions.close(), embedder.close()]);
}

const suite: Suite = async (context) => {
  await commands(context);
  await overhead(context);
};
export default suite;
