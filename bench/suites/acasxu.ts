// The ACAS Xu instances: six hidden layers, five inputs.
import { availableParallelism } from "node:os";
import { readSet, runList, tally, withList } from "../support/instances.js";
import type { Suite } from "../support/measure.js";

const suite: Suite = ({ record }) => {
  const instances = readSet("acasxu");
  return withList(instances, async (list) => {
    for (const backend of ["native", "wasm"]) {
      for (const threads of new Set([1, availableParallelism()])) {
        const [value, results] = await runList(list, backend, threads);
        const common = { through: "command", backend } as const;
        const slowest = Math.max(...results.map(({ seconds }) => seconds));
        record({
          ...common,
          what: `verdicts, threads: ${threads}`,
          value: tally(instances, results),
          target: "8, none wrong",
        });
        record({ ...common, what: `total time, threads: ${threads}`, value, unit: "s" });
        record({ ...common, what: `slowest instance, threads: ${threads}`, value: slowest, unit: "s" });
      }
    }
  });
};

export default suite;
