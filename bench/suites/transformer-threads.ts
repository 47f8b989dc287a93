// One hard text on DistilBERT (SST-2), on one thread and on two. Both do the same work.
import type { Suite } from "../support/measure.js";
import { certifyEach, distilbert, sampleRows, tableSpace } from "../support/transformers.js";

const suite: Suite = async ({ quick, record }) => {
  const options = { ...tableSpace("top20"), model: distilbert, budget: quick ? 100 : 1000 };
  const hardText = sampleRows("mr", 10).slice(1, 2);
  const [one] = await certifyEach(hardText, { ...options, threads: 1 });
  const [two] = await certifyEach(hardText, { ...options, threads: 2 });
  const peer = `${one.seconds.toFixed(1)} s on one, ${two.seconds.toFixed(1)} s on two`;
  const what = `two threads against one, for ${one.queries} queries on one text`;
  record({ what, through: "library", value: one.seconds / two.seconds, unit: "×", peer });
};

export default suite;
