// The time to the exact answer on DistilBERT (SST-2), against the paper's algorithm on a plain ONNX export.
//
// The paper goes on until a level holds a flip. `--strategy paper` already stops when its attack is one past the level
// that it has finished, so it is a harder peer. The level that it leaves out is timed here, and both are reported.
import { openSynonyms, type RadiusResult } from "textcert";
import type { PreparedText } from "../../dist/models/classifier.js";
import { loadClassifier } from "../../dist/models/load.js";
import { quantile, type Suite, timed, total } from "../support/measure.js";
import { certifyEach, distilbert, exportedDistilbert, sampleRows, tableSpace } from "../support/transformers.js";

/** Level 2 of a text takes up to ten minutes. Stopping the peer early can only understate the ratio. */
const peerTimeout = 40;

async function scoreLevelTwo({ table, score }: PreparedText, seconds: number): Promise<void> {
  const end = performance.now() + 1000 * seconds;
  const { firstSwap, space } = table;
  for (let slot = 0; slot < space.slots.length - 1; slot++) {
    const later = firstSwap[slot + 1];
    const partners = Array.from({ length: firstSwap[space.slots.length] - later }, (_, index) => later + index);
    const ends = Int32Array.from(partners, (_, index) => 2 * index + 2);
    for (let first = firstSwap[slot]; first < later && performance.now() < end; first++) {
      await score({ swaps: Int32Array.from(partners.flatMap((partner) => [first, partner])), ends });
    }
  }
}

async function secondsAsPublished(results: readonly RadiusResult[]): Promise<number[]> {
  const classifier = await loadClassifier({ model: exportedDistilbert() });
  const synonyms = await openSynonyms(tableSpace("top20"));
  const times: number[] = [];
  for (const { text, seconds, levels } of results) {
    const prepared = classifier.prepare(synonyms.spaceOf({ text }));
    const leftOutLevelTwo = levels?.[0]?.attackDistance === 2;
    const [more] = leftOutLevelTwo ? await timed(() => scoreLevelTwo(prepared, peerTimeout - seconds)) : [0];
    times.push(seconds + more);
  }
  await classifier.close();
  return times;
}

const suite: Suite = async ({ quick, record }) => {
  const common = { ...tableSpace("top20"), threads: 1, maxRadius: 2 };
  const results = await certifyEach(sampleRows("mr", quick ? 4 : 25), { ...common, model: distilbert, timeout: 8 });
  const ours = results.filter(({ status, attackDistance }) => status === "exact" && Number(attackDistance) <= 2);
  const rows = ours.map(({ text }) => ({ text }));
  const paper = await certifyEach(rows, {
    ...common,
    model: exportedDistilbert(),
    strategy: "paper",
    timeout: peerTimeout,
  });
  if (paper.some((row, index) => row.status === "exact" && row.attackDistance !== ours[index].attackDistance)) {
    throw new Error("The two algorithms disagree");
  }
  const peers = {
    "as published": await secondsAsPublished(paper),
    "--strategy paper": paper.map((row) => row.seconds),
  };
  const open = results.filter(({ status, safeRadius }) => status === "bounded" && Number(safeRadius) < 2);
  record({ what: `of ${results.length} texts, left out with level 2 unfinished`, value: open.length });
  for (const [name, times] of Object.entries(peers)) {
    for (const distances of [[1, 2], [1], [2]]) {
      const chosen = [...ours.keys()].filter((row) => distances.includes(Number(ours[row].attackDistance)));
      if (chosen.length === 0) continue;
      const what = `${name}, distance ${distances.join(" or ")}, ${chosen.length} texts`;
      const ourTime = total(chosen.map((row) => ours[row].seconds));
      const peerTime = total(chosen.map((row) => times[row]));
      const stopped = chosen.filter((row) => times[row] >= peerTimeout).length;
      const peer = `${peerTime.toFixed(1)} s, ${stopped} stopped at ${peerTimeout} s`;
      const ratios = chosen.map((row) => times[row] / ours[row].seconds);
      const target = distances.length > 1 ? "≥ 10" : undefined;
      record({ what: `${what}: total`, through: "library", value: ourTime, unit: "s", peer });
      record({ what: `${what}: ratio of totals`, value: peerTime / ourTime, unit: "×", target });
      record({ what: `${what}: median ratio`, value: quantile(ratios, 0.5), unit: "×" });
    }
  }
};

export default suite;
