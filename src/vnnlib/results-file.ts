import { appendFileSync, closeSync, createReadStream, openSync } from "node:fs";
import { text } from "node:stream/consumers";
import { InputError } from "../errors.js";
import { claimFile } from "../io/lock.js";
import { resolveOutput } from "../io/output-file.js";
import { fileError } from "../io/text-file.js";

/** How every file of these results begins. */
const opening = '{"index":0,"network":';

export interface ResultsFile {
  append(row: object): void;
  close(): void;
}

/** Starts a file of JSON lines. It may replace the results of an earlier list, but no other file. */
export async function createResultsFile(path: string, inputs: readonly string[]): Promise<ResultsFile> {
  const realPath = resolveOutput(path, inputs);
  const release = await claimFile(realPath);
  try {
    const start = await text(createReadStream(realPath, { flags: "a+", start: 0, end: opening.length - 1 }));
    if (!opening.startsWith(start)) {
      throw new InputError(`${path} holds something other than VNN-LIB results. Remove it, or choose another file.`);
    }
    const file = openSync(realPath, "w");
    return {
      append(row) {
        try {
          appendFileSync(file, `${JSON.stringify(row)}\n`);
        } catch (error) {
          throw fileError(error, "write", path);
        }
      },
      close() {
        release();
        closeSync(file);
      },
    };
  } catch (error) {
    release();
    throw fileError(error, "write", path);
  }
}
