import type { Command } from "commander";
import { reportOptionsSchema, writeReport } from "../report/report.js";
import { addOptions, readOptions } from "./options.js";
import { printable } from "./terminal.js";

export function define(command: Command): void {
  command.argument("<results...>", "The --out files of radius runs, or one folder of regions");
  addOptions(command, reportOptionsSchema, { out: "file.html", csv: "file.csv" });
  command.action(async (results: string[], values: object) => {
    const options = readOptions(reportOptionsSchema, values);
    await writeReport(results, options);
    for (const path of [options.out, options.csv]) if (path !== undefined) console.log(`Wrote ${printable(path)}`);
  });
}
