// Finds a model's files: in a folder, or on the Hugging Face hub, whose cache it shares with the Python libraries.
import { randomUUID } from "node:crypto";
import { createWriteStream, existsSync, readdirSync, statSync } from "node:fs";
import { mkdir, readFile, rename, rm, writeFile } from "node:fs/promises";
import { dirname, join, resolve, sep } from "node:path";
import { pipeline } from "node:stream/promises";
import type { ListFileEntry } from "@huggingface/hub";
import { InputError, messageOf } from "../errors.js";
import { hashFile } from "../io/text-file.js";

/** Picks the files to download from those of the repository. Names that it lacks are passed over. */
type Choose = (files: readonly string[]) => readonly string[];

export interface ModelFiles {
  readonly folder: string;
  /** The commit of a hub model. */
  readonly revision?: string;
  /** Relative to the folder, with forward slashes. For a hub model, only those that were chosen. */
  readonly files: readonly string[];
  /** For a hub model: every file that it has, and a way to choose again without asking the hub again. */
  readonly hub?: { readonly files: readonly string[]; fetch(choose: Choose): Promise<ModelFiles> };
}

interface Listing {
  readonly commit: string;
  readonly entries: readonly ListFileEntry[];
}

export interface FetchOptions {
  readonly revision?: string;
  readonly choose: Choose;
}

const hubName = /^\w[\w.-]*(\/\w[\w.-]*)?$/;
const commitHash = /^[0-9a-f]{40}$/;
const mebibyte = 2 ** 20;
const answerMilliseconds = 20_000;

/** A folder that exists wins over a hub model of the same name. */
export async function fetchModel(name: string, options: FetchOptions): Promise<ModelFiles> {
  if (existsSync(name)) {
    if (!statSync(name).isDirectory()) throw new InputError(`The model ${name} is a file. Give its folder instead`);
    return { folder: resolve(name), files: listFolder(name) };
  }
  if (!hubName.test(name))
    throw new InputError(`The model folder ${name} does not exist, and a hub name has the form owner/model`);
  return new HubRepository(name, await import("@huggingface/hub"), options.revision).fetch(options.choose);
}

/** Models keep their files at the top, or one level down as in `onnx/`. A folder that cannot be read holds none. */
function listFolder(folder: string): string[] {
  const entries = readdirSync(folder, { withFileTypes: true }).filter(({ name }) => !name.startsWith("."));
  const inside = (name: string): string[] => {
    try {
      return readdirSync(join(folder, name)).map((file) => `${name}/${file}`);
    } catch {
      return [];
    }
  };
  return entries.flatMap((entry) => (entry.isDirectory() ? inside(entry.name) : [entry.name])).sort();
}

class HubRepository {
  private readonly access = { hubUrl: process.env.HF_ENDPOINT, accessToken: process.env.HF_TOKEN || undefined };
  private readonly cache: string;

  constructor(
    private readonly name: string,
    private readonly hub: typeof import("@huggingface/hub"),
    private readonly revision = "main",
  ) {
    this.cache = resolve(hub.getHFHubCachePath(), hub.getRepoFolderName({ name, type: "model" }));
  }

  async fetch(choose: Choose): Promise<ModelFiles> {
    const listing = await this.list().catch(
      async (error) => (await this.listCache()) ?? Promise.reject(this.refusal(error)),
    );
    return this.fetchFrom(listing, choose);
  }

  private async fetchFrom(listing: Listing, choose: Choose): Promise<ModelFiles> {
    const { commit, entries } = listing;
    const all = entries.map(({ path }) => path);
    const wanted = choose(all);
    const chosen = entries.filter(({ path }) => wanted.includes(path));
    try {
      for (const entry of chosen) await this.download(commit, entry);
      await this.remember(commit);
    } catch (error) {
      throw this.refusal(error);
    }
    return {
      folder: this.inCache("snapshots", commit),
      revision: commit,
      files: chosen.map(({ path }) => path),
      hub: { files: all, fetch: (chooseAgain) => this.fetchFrom(listing, chooseAgain) },
    };
  }

  private async list(): Promise<Listing> {
    if (/^(1|true|yes|on)$/i.test(process.env.HF_HUB_OFFLINE ?? "")) throw new Error("HF_HUB_OFFLINE is set");
    const { name, hub, revision } = this;
    const promptly: typeof fetch = (url, init) =>
      fetch(url, { ...init, signal: AbortSignal.timeout(answerMilliseconds) });
    const access = { ...this.access, fetch: promptly };
    const { sha: commit } = await hub.modelInfo({ ...access, name, revision, additionalFields: ["sha"] });
    const entries: ListFileEntry[] = [];
    for await (const entry of hub.listFiles({ ...access, repo: name, revision: commit, recursive: true })) {
      if (entry.type === "file") entries.push(entry);
    }
    return { commit, entries };
  }

  /** The library's own caching needs calls that mirrors do not answer, and writes to standard output. */
  private async download(commit: string, { path, size, oid, lfs }: ListFileEntry): Promise<void> {
    const target = this.inCache("snapshots", commit, path);
    if (existsSync(target)) return;
    if (size > mebibyte) console.error(`Downloading ${this.name}: ${path} (${Math.round(size / mebibyte)} MiB)`);
    const host = this.access.hubUrl ?? this.hub.HUB_URL;
    const url = `${host}/${this.name}/resolve/${commit}/${path.split("/").map(encodeURIComponent).join("/")}`;
    const downloadInfo = { url, size, etag: oid ?? "" };
    const blob = await this.hub.downloadFile({ ...this.access, repo: this.name, path, downloadInfo });
    const partial = this.inCache(`${randomUUID()}.incomplete`);
    await mkdir(dirname(target), { recursive: true });
    try {
      await pipeline((blob as Blob).stream(), createWriteStream(partial));
      const isWhole = lfs ? (await hashFile(partial)) === lfs.oid : statSync(partial).size === size;
      if (!isWhole) throw new Error(`${path} arrived damaged`);
      await rename(partial, target);
    } finally {
      await rm(partial, { force: true });
    }
  }

  private async remembered(): Promise<string> {
    const reference = this.inCache("refs", this.revision);
    return existsSync(reference) ? (await readFile(reference, "utf8")).trim() : this.revision;
  }

  /** Writes nothing if nothing is new, so that a cache may be read-only. */
  private async remember(commit: string): Promise<void> {
    if ((await this.remembered()) === commit) return;
    const reference = this.inCache("refs", this.revision);
    await mkdir(dirname(reference), { recursive: true });
    await writeFile(reference, commit);
  }

  /** What an earlier run downloaded, for when the hub cannot be reached. */
  private async listCache(): Promise<Listing | undefined> {
    const commit = await this.remembered();
    if (!commitHash.test(commit) || !existsSync(this.inCache("snapshots", commit))) return undefined;
    const paths = listFolder(this.inCache("snapshots", commit));
    return { commit, entries: paths.map((path) => ({ type: "file", path, size: 0 })) };
  }

  /** Revisions and file names come from outside, so none may lead out of the repository's cache. */
  private inCache(...parts: string[]): string {
    const path = join(this.cache, ...parts);
    if (!path.startsWith(this.cache + sep)) throw new InputError(`${parts.at(-1)} is not a valid name on the hub`);
    return path;
  }

  private refusal(error: unknown): InputError {
    const status = (error as { statusCode?: number }).statusCode;
    const cause = status ? `the hub answers ${status}` : messageOf((error as Error).cause ?? error);
    return new InputError(
      `The model ${this.name} is not a folder, and cannot be downloaded from the Hugging Face hub: ${cause}. ` +
        "Check the name and the revision, set HF_TOKEN for a private model, or give a folder that holds the model",
    );
  }
}
