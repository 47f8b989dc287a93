// Writes a region folder. Whenever the process dies, the earlier folder or the new one is there whole.
import {
  accessSync,
  constants,
  existsSync,
  mkdirSync,
  readdirSync,
  realpathSync,
  renameSync,
  rmSync,
  statSync,
  writeFileSync,
} from "node:fs";
import { dirname, join, resolve } from "node:path";
import { InputError } from "../errors.js";
import { claimFile } from "../io/lock.js";
import { fileError } from "../io/text-file.js";
import { locate } from "../models/regions/folder.js";
import { arrivingFolder, fileNames } from "../models/regions/format.js";

export type FolderFiles = ReadonlyMap<string, string | Uint8Array>;

const draftFolder = ".textcert-draft";

const isPropertyFile = (name: string): boolean => /^region-\d+\.vnnlib$/.test(name);
const isOurName = (name: string): boolean => isPropertyFile(name) || Object.values<string>(fileNames).includes(name);

/** Files with other names are never touched. Those with ours are replaced only if an earlier fit wrote them. */
function requireNothingLost(folder: string): void {
  const isEarlierFit = [fileNames.projection, fileNames.regions].every((file) => existsSync(locate(folder, file)));
  const taken = readdirSync(folder).find(isOurName);
  if (isEarlierFit || taken === undefined) return;
  throw new InputError(`${folder} is not a region folder, and its ${taken} would be overwritten. Choose another`);
}

/** Refuses before any work is done. */
export function checkDestination(folder: string): void {
  try {
    let existing = resolve(folder);
    while (!existsSync(existing)) existing = dirname(existing);
    if (!statSync(existing).isDirectory()) throw new InputError(`Cannot write ${folder}: ${existing} is not a folder`);
    accessSync(existing, constants.W_OK);
    if (existsSync(folder)) requireNothingLost(folder);
  } catch (error) {
    throw fileError(error, "write", folder);
  }
}

/** Readers prefer a file that is still arriving, so they see the new folder from the moment that it arrives. */
function moveIn(folder: string): void {
  const arriving = join(folder, arrivingFolder);
  if (!existsSync(arriving)) return;
  for (const name of readdirSync(arriving)) renameSync(join(arriving, name), join(folder, name));
  rmSync(arriving, { recursive: true });
}

function replaceFiles(folder: string, files: FolderFiles): void {
  const draft = join(folder, draftFolder);
  moveIn(folder);
  try {
    rmSync(draft, { recursive: true, force: true });
    mkdirSync(draft);
    for (const [name, content] of files) writeFileSync(join(draft, name), content, { flush: true });
    renameSync(draft, join(folder, arrivingFolder));
  } finally {
    rmSync(draft, { recursive: true, force: true });
  }
  moveIn(folder);
  for (const name of readdirSync(folder)) {
    if (isPropertyFile(name) && !files.has(name)) rmSync(join(folder, name));
  }
}

export async function saveFolder(folder: string, files: FolderFiles): Promise<void> {
  let release: (() => void) | undefined;
  try {
    mkdirSync(folder, { recursive: true });
    release = await claimFile(realpathSync(folder));
    requireNothingLost(folder);
    replaceFiles(folder, files);
  } catch (error) {
    throw fileError(error, "write", folder);
  } finally {
    release?.();
  }
}
