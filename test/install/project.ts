import { execFile } from "node:child_process";
import { existsSync, mkdirSync, mkdtempSync, readdirSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { promisify } from "node:util";

export type Environment = Record<string, string | undefined>;

export const root = mkdtempSync(join(tmpdir(), "textcert-install-"));

/** A user's shell: nothing of this checkout, or of the npm run that started the tests. */
export const plain: Environment = {
  ...Object.fromEntries(
    Object.entries(process.env).filter(([name]) => !/^(npm_|TEXTCERT_|NODE_PATH$|INIT_CWD$)/.test(name)),
  ),
  PATH: process.env.PATH?.split(":")
    .filter((folder) => !folder.includes("node_modules"))
    .join(":"),
  TEXTCERT_CACHE: join(root, "cache"),
  // Tests fetch packages and nothing else: not CUDA libraries for onnxruntime-node, nor a namesake for npx.
  ONNXRUNTIME_NODE_INSTALL: "skip",
  npm_config_yes: "false",
  npm_config_prefer_offline: "true",
};

/** A folder with every program on the path but the toolchain. */
function pathWithoutToolchain(): string {
  const toolchain = /c\+\+|g\+\+|cc$|gcc|clang|make|ninja|python/;
  const bin = join(root, "bin");
  mkdirSync(bin);
  for (const folder of plain.PATH?.split(":").filter(existsSync) ?? []) {
    const programs = new Set(readdirSync(bin));
    for (const name of readdirSync(folder).filter((each) => !toolchain.test(each) && !programs.has(each))) {
      symlinkSync(join(folder, name), join(bin, name));
    }
  }
  return bin;
}

export const withoutCompiler: Environment = { ...plain, CXX: undefined, PATH: pathWithoutToolchain() };

const refuseConnections = join(root, "offline.cjs");
writeFileSync(refuseConnections, `require("net").Socket.prototype.connect = () => { throw new Error("offline"); };`);

export const offline: Environment = { ...withoutCompiler, NODE_OPTIONS: `--require ${refuseConnections}` };

/** Rejects, with the output, unless the command succeeds. */
export function run(folder: string, env: Environment, command: string, ...args: string[]) {
  return promisify(execFile)(command, args, { cwd: folder, env, maxBuffer: 2 ** 26 }).catch((error) => {
    throw new Error(`${error.message}\n${error.stdout}`);
  });
}

/** Runs `npm install` in an empty folder, and then `use` there. */
export async function withInstall(env: Environment, args: string[], use: (folder: string) => Promise<void>) {
  const folder = mkdtempSync(join(root, "project-"));
  writeFileSync(join(folder, "package.json"), '{ "type": "module" }');
  await run(folder, env, "npm", "install", ...args);
  await use(folder);
  rmSync(folder, { recursive: true });
}
