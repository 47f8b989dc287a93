// The defaults on many small classes: each of 20 intents in turn, with few training rows and no validation file.
import { fileURLToPath } from "node:url";
import { fitRegions } from "textcert";
import { shuffled } from "../../dist/regions/corpus.js";
import { type Labelled, readLabelled, Spellings } from "../../dist/regions/labelled.js";
import { quantile, type Suite, total } from "../support/measure.js";
import { embed, lookUp, percent, robot } from "../support/regions.js";

const file = fileURLToPath(new URL("../data/intents.csv", import.meta.url));
const rows = await readLabelled(file, "intent", new Spellings(), {});
const intents = [...new Set(rows.map(({ label }) => label))];
const texts = rows.map(({ text }) => text);
const embedder = lookUp(texts, await embed(texts));

/** `countOf` gives each intent's number of training rows. */
function split(countOf: (intent: string) => number): { train: Labelled[]; test: Labelled[] } {
  const trained = new Set(
    intents.flatMap((intent) => {
      const own = rows.filter(({ label }) => label === intent).map(({ text }) => text);
      return shuffled(own, 1).slice(0, countOf(intent));
    }),
  );
  return { train: rows.filter(({ text }) => trained.has(text)), test: rows.filter(({ text }) => !trained.has(text)) };
}

async function fitIntent(label: string, own: number, each: number): Promise<Record<string, number>> {
  const data = split((intent) => (intent === label ? own : each));
  const { summary } = await fitRegions({ ...data, label, embedder, out: robot.out, threads: 1 });
  const others = Object.entries(summary.counts).flatMap(([intent, count]) => (intent === label ? [] : [count]));
  const leak = total(others.map(({ inside }) => inside)) / total(others.map((count) => count.rows));
  return { verified: summary.verified, coverage: summary.coverage[label], leak, accuracy: summary.accuracy };
}

const suite: Suite = async ({ record, quick }) => {
  for (const [own, each] of [
    [25, 25],
    [10, 10],
    [8, 30],
  ]) {
    const fits: Record<string, number>[] = [];
    for (const label of intents.slice(0, quick ? 1 : undefined)) fits.push(await fitIntent(label, own, each));
    const what = `${own} rows of the intent, ${each} of each other`;
    const met = fits.filter(({ verified, coverage, leak }) => verified === 1 && coverage >= 0.4 && leak <= 0.01);
    record({ what, value: `${met.length} of ${fits.length}`, target: "verified, 40% inside, 1% of the rest" });
    for (const field of ["coverage", "leak", "accuracy"]) {
      const values = fits.map((fit) => fit[field]);
      const value = [0, 0.5, 1].map((share) => percent(quantile(values, share))).join(", ");
      record({ what: `${what}: least, median and most ${field}`, value });
    }
  }
};
export default suite;
