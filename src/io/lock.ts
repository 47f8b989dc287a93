import { createHash } from "node:crypto";
import { once } from "node:events";
import { closeSync, constants, openSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { InputError } from "../errors.js";

/** BSD's O_EXLOCK, which Node passes on but does not name. */
const exclusiveLock = 0x20;

/**
 * Claims a file for this process, and returns the release. The claim is one that the kernel drops when the process
 * dies, since a lock file left by `kill -9` would keep the next run from resuming.
 */
export async function claimFile(realPath: string): Promise<() => void> {
  const name = `textcert-${createHash("sha256").update(realPath).digest("hex")}`;
  try {
    if (process.platform === "linux") return await holdSocket(`\0${name}`);
    if (process.platform === "win32") return await holdSocket(`\\\\?\\pipe\\${name}`);
    const file = openSync(join(tmpdir(), name), constants.O_CREAT | constants.O_NONBLOCK | exclusiveLock);
    return () => closeSync(file);
  } catch (error) {
    if (!["EADDRINUSE", "EAGAIN"].includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    throw new InputError(`Another run is writing ${realPath}. Wait for it, or choose another file`);
  }
}

async function holdSocket(name: string): Promise<() => void> {
  const server = createServer((connection) => connection.destroy()).unref();
  await once(server.listen(name), "listening");
  return () => server.close();
}
