import { closeSync, fsyncSync, openSync, realpathSync, renameSync, rmSync, statSync } from "node:fs";
import { basename, dirname, join } from "node:path";
import { InputError } from "../errors.js";
import { fileError } from "./text-file.js";

/** Where a file that is about to be written really lies. It must be an ordinary file, and none of the `inputs`. */
export function resolveOutput(path: string, inputs: readonly unknown[] = []): string {
  try {
    const existing = statSync(path, { throwIfNoEntry: false });
    if (existing === undefined) return join(realpathSync(dirname(path)), basename(path));
    if (!existing.isFile()) throw new InputError(`Cannot write ${path}: it is not an ordinary file`);
    for (const input of inputs) {
      const other = typeof input === "string" ? statSync(input, { throwIfNoEntry: false }) : undefined;
      if (other?.ino === existing.ino && other.dev === existing.dev) {
        throw new InputError(`Cannot write ${path}: this run also uses it as ${input}`);
      }
    }
    return realpathSync(path);
  } catch (error) {
    throw fileError(error, "write", path);
  }
}

/** Replaces a file all at once: whenever the process dies, the old or the new one is there whole. */
export async function replaceFile(realPath: string, write: (file: number) => void | Promise<void>): Promise<void> {
  const draft = `${realPath}.textcert-draft`;
  try {
    rmSync(draft, { force: true });
    const file = openSync(draft, "wx", statSync(realPath, { throwIfNoEntry: false })?.mode);
    try {
      await write(file);
      fsyncSync(file);
    } finally {
      closeSync(file);
    }
    renameSync(draft, realPath);
  } catch (error) {
    rmSync(draft, { force: true });
    throw fileError(error, "write", realPath);
  }
}
