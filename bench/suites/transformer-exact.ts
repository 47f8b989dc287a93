// The time to the exact answer on DistilBERT (SST-2), against the paper's algorithm on a plain ONNX export.
import { quantile, type Suite, total } from "../support/measure.js";
import { certifyEach, distilbert, exportedDistilbert, sampleRows, tableSpace } from "../support/transformers.js";

/** The paper's algorithm takes minutes once it enters level 2. Stopping it there can only understate the ratio. */
const paperTimeout = 40;

const suite: Suite = async ({ quick, record }) => {
  const common = { ...tableSpace("top20"), threads: 1, maxRadius: 2 };
  const results = await certifyEach(sampleRows("mr", quick ? 4 : 25), { ...common, model: distilbert, timeout: 8 });
  const ours = results.filter(({ status, attackDistance }) => status === "exact" && Number(attackDistance) <= 2);
  const rows = ours.map(({ text }) => ({ text }));
  const paper = await certifyEach(rows, {
    ...common,
    model: exportedDistilbert(),
    strategy: "paper",
    timeout: paperTimeout,
  });
  if (paper.some((row, index) => row.status === "exact" && row.attackDistance !== ours[index].attackDistance)) {
    throw new Error("The two algorithms disagree");
  }
  const open = results.filter(({ status, safeRadius }) => status === "bounded" && Number(safeRadius) < 2);
  record({ what: `of ${results.length} texts, left out with level 2 unfinished`, value: open.length });
  for (const distances of [[1, 2], [1], [2]]) {
    const chosen = [...ours.keys()].filter((row) => distances.includes(Number(ours[row].attackDistance)));
    if (chosen.length === 0) continue;
    const what = `distance ${distances.join(" or ")}, ${chosen.length} texts`;
    const [ourTime, paperTime] = [ours, paper].map((side) => total(chosen.map((row) => side[row].seconds)));
    const unfinished = chosen.filter((row) => paper[row].stoppedBy === "timeout").length;
    const peer = `paper ${paperTime.toFixed(1)} s, ${unfinished} stopped at ${paperTimeout} s`;
    const ratios = chosen.map((row) => paper[row].seconds / ours[row].seconds);
    const target = distances.length > 1 ? "≥ 10" : undefined;
    record({ what: `${what}: total`, through: "library", value: ourTime, unit: "s", peer });
    record({ what: `${what}: ratio of totals`, value: paperTime / ourTime, unit: "×", target });
    record({ what: `${what}: median ratio`, value: quantile(ratios, 0.5), unit: "×" });
  }
};

export default suite;
