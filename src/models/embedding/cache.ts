// Keeps embeddings on disk, a file for each, so that a run reads only what it needs and runs can share the folder.
import { createHash, randomUUID } from "node:crypto";
import { mkdirSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { messageOf } from "../../errors.js";

const digestBytes = 32;

const digestOf = (content: string | Uint8Array): Buffer => createHash("sha256").update(content).digest();

function cacheRoot(): string {
  const { TEXTCERT_CACHE, XDG_CACHE_HOME } = process.env;
  return join(TEXTCERT_CACHE || join(XDG_CACHE_HOME || join(homedir(), ".cache"), "textcert"), "embeddings-1");
}

/** An entry is the SHA-256 of a vector's bytes, then those bytes. One that is damaged counts as missing. */
export class EmbeddingCache {
  /** Why nothing is being kept, if so. A cache that cannot be written must not stop a run. */
  fault?: string;
  private readonly folder: string;

  /** `model` stands for all that decides a vector, but for the tokens. */
  constructor(model: string) {
    this.folder = join(cacheRoot(), digestOf(model).toString("hex"));
  }

  read(tokens: readonly number[]): Float32Array | undefined {
    try {
      const entry = readFileSync(this.pathOf(tokens));
      const bytes = Uint8Array.from(entry.subarray(digestBytes));
      return digestOf(bytes).equals(entry.subarray(0, digestBytes)) ? new Float32Array(bytes.buffer) : undefined;
    } catch {
      return undefined;
    }
  }

  write(tokens: readonly number[], vector: Float32Array): void {
    if (this.fault !== undefined) return;
    const path = this.pathOf(tokens);
    const draft = `${path}.${randomUUID()}`;
    const bytes = new Uint8Array(vector.buffer, vector.byteOffset, vector.byteLength);
    try {
      mkdirSync(dirname(path), { recursive: true, mode: 0o700 });
      writeFileSync(draft, Buffer.concat([digestOf(bytes), bytes]));
      renameSync(draft, path);
    } catch (error) {
      this.fault = `Embeddings are not being cached: ${messageOf(error)}. Set TEXTCERT_CACHE to a writable folder`;
    }
  }

  private pathOf(tokens: readonly number[]): string {
    const key = digestOf(tokens.join()).toString("hex");
    return join(this.folder, key.slice(0, 2), key.slice(2));
  }
}
