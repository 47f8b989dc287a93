// The share of correctly classified texts that one core settles in a second each, for the word CNNs.
import { isSettled } from "textcert";
import { cnnOptions, cnnSets, rowsOf } from "../support/cnns.js";
import { mean, quantile, type Suite, timed } from "../support/measure.js";
import { certifyEach } from "../support/transformers.js";

const suite: Suite = async ({ quick, record }) => {
  for (const entry of cnnSets) {
    const rows = rowsOf(entry.set).slice(0, quick ? 100 : undefined);
    const [seconds, results] = await timed(() => certifyEach(rows, { ...cnnOptions(entry), timeout: 1 }));
    const correct = results.filter(({ status }) => status !== "misclassified");
    const open = correct.filter((result) => !isSettled(result));
    const where = { through: "library", backend: "native" } as const;
    const what = `${entry.set}-cnn, ${entry.table}`;
    const share = 100 * (1 - open.length / correct.length);
    record({
      ...where,
      what: `${what}: settled, of ${correct.length}`,
      value: share,
      unit: "%",
      target: `${entry.target}`,
    });
    record({
      ...where,
      what: `${what}: mean safe radius of the rest`,
      value: mean(open.map((row) => row.safeRadius ?? 0)),
    });
    record({
      ...where,
      what: `${what}: median`,
      value:
        1000 *
        quantile(
          correct.map((row) => row.seconds),
          0.5,
        ),
      unit: "ms",
    });
    record({ ...where, what: `${what}: all ${rows.length} rows`, value: seconds, unit: "s" });
  }
};

export default suite;
