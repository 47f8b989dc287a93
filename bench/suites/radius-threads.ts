// Two threads against one: for a data set, and for one hard text. Needs two idle cores.
import { createVerifier, type RadiusRequest } from "textcert";
import { cnnOptions, cnnSets, rowsOf } from "../support/cnns.js";
import { type Suite, timed } from "../support/measure.js";
import { certifyEach } from "../support/transformers.js";

const ag = cnnOptions(cnnSets[3]);

const suite: Suite = async ({ quick, record }) => {
  const rows = rowsOf("ag").slice(0, quick ? 60 : 300);
  const compare = async (what: string, secondsOn: (threads: number) => Promise<number>): Promise<void> => {
    const [one, two] = [await secondsOn(1), await secondsOn(2)];
    const peer = `one thread ${one.toFixed(2)} s`;
    record({
      what,
      through: "library",
      backend: "native",
      value: one / two,
      unit: "times faster",
      peer,
      target: "1.7",
    });
  };

  let hard: RadiusRequest & { safeRadius?: number | null } = rows[0];
  await compare(`ag-cnn, ${rows.length} rows, the same budget, start-up included`, async (threads) => {
    const [seconds, results] = await timed(() => certifyEach(rows, { ...ag, threads, budget: 3_000_000 }));
    const { index, safeRadius } = results.find(({ status }) => status === "bounded") ?? results[0];
    hard = { ...rows[index], safeRadius };
    return seconds;
  });

  for (const [workers, textsAtOnce] of [
    ["the second worker's start included", 1],
    ["both workers loaded", 2],
  ] as const) {
    await compare(`the first text that the budget left open, two levels further, ${workers}`, async (threads) => {
      const maxRadius = (hard.safeRadius ?? 0) + 2;
      const verifier = await createVerifier({ ...ag, threads, timeout: 600, maxRadius }, { textsAtOnce });
      const [seconds] = await timed(() => verifier.radius(hard));
      await verifier.close();
      return seconds;
    });
  }
};

export default suite;
