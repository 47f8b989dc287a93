// Checks a saved region folder again, from its files alone.
import { parse } from "csv-parse/sync";
import type { Box } from "../boxes/query.js";
import { parseOptions } from "../engine/options.js";
import { InputError, messageOf } from "../errors.js";
import { damaged, hashOf, readFolderFile, readRegionFolder, readUnchanged } from "../models/regions/folder.js";
import {
  fileNames,
  propertyFile,
  type Region,
  type RegionFolder,
  type RegionSummary,
} from "../models/regions/format.js";
import { parseVnnlib } from "../vnnlib/read.js";
import { type FreshMeasurement, measureFresh, missedLimits, readFreshRows } from "./gate.js";
import { type VerifyRegionsOptions, verifyOptionsSchema } from "./options.js";
import { claimedBox } from "./property.js";
import { proveBoxes, verdictOf } from "./prove.js";

export interface CheckedRegion extends Pick<Region, "status" | "reason" | "seconds"> {
  readonly file: string;
  /** For a falsified region: a point of the box that gets another class. */
  readonly witness?: number[];
}

export interface FolderCheck {
  /** There is a region, every claimed one holds, and every limit is met. */
  readonly passed: boolean;
  /** Why it did not pass. */
  readonly failures: readonly string[];
  readonly warnings: readonly string[];
  readonly regions: readonly CheckedRegion[];
  /** On `data`, if that was given. */
  readonly measured?: FreshMeasurement;
  readonly summary: RegionSummary;
}

/** Gives a reader's refusal the folder's name. */
function blaming(folder: RegionFolder, file: string, error: unknown): InputError {
  return damaged(folder.path, `${file}: ${messageOf(error)}`);
}

/** The property files that instances.csv lists. */
function listedFiles(folder: RegionFolder): string[] {
  const content = readFolderFile(folder.path, fileNames.instances);
  try {
    return parse(content, { bom: true, trim: true, skip_empty_lines: true }).map(([network, file], row) => {
      if (network === fileNames.head && /^[\w.-]+$/.test(file ?? "")) return file;
      throw new Error(`row ${row + 1} must name ${fileNames.head} and a property file beside it`);
    });
  } catch (error) {
    throw blaming(folder, fileNames.instances, error);
  }
}

function readBox(folder: RegionFolder, file: string, label: number): Box | undefined {
  const { axes, classes } = folder.summary;
  const text = readFolderFile(folder.path, file).toString();
  try {
    const property = parseVnnlib(text, file);
    if (property.inputs !== axes || property.outputs !== classes.length)
      throw new Error("its sizes are not the head's");
    return claimedBox(property, label, classes.length);
  } catch (error) {
    throw blaming(folder, file, error);
  }
}

function unlistedClaims({ summary, regions }: RegionFolder, files: readonly string[]): string[] {
  const claimed = regions.filter(({ status }) => status === "verified").map(({ id }) => propertyFile(id));
  const failures = claimed
    .filter((file) => !files.includes(file))
    .map((file) => `${fileNames.instances} does not list ${file}`);
  if (summary.verified > new Set(files).size) {
    failures.push(
      `${fileNames.summary} claims ${summary.verified} verified regions, and ${new Set(files).size} are listed`,
    );
  }
  return files.length === 0 ? [...failures, "The folder has no verified region"] : failures;
}

/** A changed head or property is verified as it now is. */
function changeWarnings({ path, summary }: RegionFolder, files: readonly string[]): string[] {
  const changed = [fileNames.head, fileNames.instances, ...files].filter(
    (file) => hashOf(readFolderFile(path, file)) !== summary.files[file],
  );
  return changed.map(
    (file) =>
      `${file} has changed since the fit: the saved figures no longer apply, and classify will refuse the folder`,
  );
}

export async function verifyRegions(path: string, options: VerifyRegionsOptions = {}): Promise<FolderCheck> {
  const settings = {
    ...parseOptions(verifyOptionsSchema, options),
    signal: options.signal,
    onProgress: options.onProgress,
  };
  if (settings.data === undefined && (settings.minCoverage ?? settings.maxLeak ?? settings.minAccuracy) !== undefined) {
    throw new InputError("A limit on coverage, leak or accuracy needs labelled rows: give them with --data");
  }
  const folder = readRegionFolder(path);
  const { summary } = folder;
  readUnchanged(folder, fileNames.projection);
  const rows = settings.data === undefined ? undefined : await readFreshRows(folder, settings.data, settings);
  const label = summary.classes.indexOf(summary.class);
  const files = listedFiles(folder);
  const stated = files.map((file) => ({ file, box: readBox(folder, file, label) }));
  const claims = stated.filter((claim): claim is { file: string; box: Box } => claim.box !== undefined);
  const head = readFolderFile(path, fileNames.head);
  const results = await proveBoxes(
    head,
    claims.map(({ box }) => box),
    label,
    settings,
  ).catch((error) => {
    const isChanged = hashOf(head) !== summary.files[fileNames.head];
    throw error instanceof InputError && isChanged ? blaming(folder, fileNames.head, error) : error;
  });
  const regions = results.map((result, index) => ({
    file: claims[index].file,
    ...verdictOf(result),
    seconds: result.seconds,
    witness: result.witness,
  }));
  const failures = [
    ...unlistedClaims(folder, files),
    ...stated
      .filter(({ box }) => !box)
      .map(({ file }) => `${file} does not claim that one box gets "${summary.class}"`),
    ...regions
      .filter(({ status }) => status !== "verified")
      .map(({ file, status, reason }) => `${file} is ${status}: ${reason}`),
  ];
  const boxes = claims.filter((_, index) => results[index].status === "verified").map(({ box }) => box);
  const measured = rows && (await measureFresh(folder, rows, boxes, settings));
  if (measured) failures.push(...missedLimits(measured, summary.label, settings));
  return {
    passed: failures.length === 0,
    failures,
    warnings: changeWarnings(folder, files),
    regions,
    measured,
    summary,
  };
}
