import { createHash } from "node:crypto";
import { createReadStream, statSync } from "node:fs";
import { getSystemErrorMap } from "node:util";
import { getBOMEncoding } from "@exodus/bytes/encoding-lite.js";
import { InputError } from "../errors.js";

const mebibyte = 2 ** 20;
/** Below the longest string that V8 can hold. */
const mostWholeFileBytes = 500 * mebibyte;
export const mostLineCharacters = 64 * mebibyte;

export interface ReadOptions {
  /** A larger file is refused. */
  readonly mostBytes?: number;
  /** Turn bytes that are not text into U+FFFD, for readers that can fail one row and go on. */
  readonly lenient?: boolean;
}

/** Turns a failure of the file system into an `InputError` that names the file. Other errors pass unchanged. */
export function fileError(error: unknown, verb: "read" | "write", path: string): unknown {
  const { code, errno = 0 } = (error ?? {}) as NodeJS.ErrnoException;
  const reason = code === "EISDIR" ? "it is a folder" : getSystemErrorMap().get(errno)?.[1];
  return reason === undefined ? error : new InputError(`Cannot ${verb} ${path}: ${reason}`);
}

async function* streamBytes(path: string, mostBytes = Number.POSITIVE_INFINITY): AsyncGenerator<Buffer> {
  const checkSize = (size: number): void => {
    if (size > mostBytes) throw new InputError(`${path} is over the limit of ${mostBytes / mebibyte} MiB`);
  };
  // A pipe has no size to ask for, so the bytes are counted too.
  let size = 0;
  try {
    checkSize(statSync(path).size);
    for await (const chunk of createReadStream(path)) {
      size += chunk.length;
      checkSize(size);
      yield chunk;
    }
  } catch (error) {
    throw fileError(error, "read", path);
  }
}

/** A file's text in pieces. It is UTF-8 unless a byte-order mark says UTF-16. */
export async function* streamText(path: string, { mostBytes, lenient }: ReadOptions = {}): AsyncGenerator<string> {
  let decoder: TextDecoder | undefined;
  try {
    for await (const chunk of streamBytes(path, mostBytes)) {
      decoder ??= new TextDecoder(getBOMEncoding(chunk) ?? "utf-8", { fatal: !lenient });
      yield decoder.decode(chunk, { stream: true });
    }
    if (decoder) yield decoder.decode();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code !== "ERR_ENCODING_INVALID_ENCODED_DATA") throw error;
    throw new InputError(`${path} is not UTF-8 text. Save it as UTF-8`);
  }
}

export async function readText(path: string, options: ReadOptions = {}): Promise<string> {
  let text = "";
  for await (const piece of streamText(path, { mostBytes: mostWholeFileBytes, ...options })) text += piece;
  return text;
}

/** Every line, blank ones too, without its LF, CRLF or CR. */
export async function* streamLines(path: string, options: ReadOptions = {}): AsyncGenerator<string> {
  let unfinished = "";
  let afterReturn = false;
  for await (const piece of streamText(path, options)) {
    const lines = (afterReturn && piece.startsWith("\n") ? piece.slice(1) : piece).split(/\r\n|\n|\r/);
    afterReturn = piece.endsWith("\r");
    lines[0] = unfinished + lines[0];
    if (lines[0].length > mostLineCharacters) {
      throw new InputError(`${path} has a line over the limit of ${mostLineCharacters} characters`);
    }
    unfinished = lines.pop() ?? "";
    yield* lines;
  }
  if (unfinished !== "") yield unfinished;
}

/** The SHA-256 of a file's bytes, in hexadecimal. */
export async function hashFile(path: string): Promise<string> {
  const hash = createHash("sha256");
  for await (const chunk of streamBytes(path)) hash.update(chunk);
  return hash.digest("hex");
}
