// Runs the README's `npx textcert` commands and JavaScript blocks, in order, and the programs in examples/.
import { execFile } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { promisify } from "node:util";
import { afterAll, expect, test } from "vitest";

// The examples write files, so they run in a folder that only looks like the checkout.
const folder = mkdtempSync(join(tmpdir(), "textcert-examples-"));
cpSync("examples", join(folder, "examples"), { recursive: true });
mkdirSync(join(folder, "node_modules/.bin"), { recursive: true });
symlinkSync(process.cwd(), join(folder, "node_modules/textcert"));
writeFileSync(
  join(folder, "node_modules/.bin/textcert"),
  `#!/bin/sh\nexec node "${resolve("dist/cli/main.js")}" "$@"`,
  { mode: 0o755 },
);
afterAll(() => rmSync(folder, { recursive: true }));

/** Rejects unless the command succeeds. */
const run = (command: string, ...args: string[]) => promisify(execFile)(command, args, { cwd: folder });

const blocks = [...readFileSync("README.md", "utf8").matchAll(/^```(\w+)\n(.*?)^```$/gms)];
const blocksIn = (...languages: string[]) =>
  blocks.filter((block) => languages.includes(block[1])).map((block) => block[2]);

/** A server never ends, and has its own tests. */
const commands = blocksIn("sh", "bash")
  .flatMap((block) => block.replaceAll("\\\n", " ").match(/npx textcert .*/g) ?? [])
  .filter((command) => !/^npx textcert (serve|worker)/.test(command));

test("the README shows the main job", () => {
  expect(commands.some((command) => command.startsWith("npx textcert radius"))).toBe(true);
});

test.each(commands)("%s", async (command) => {
  const { stdout, stderr } = await run("sh", "-c", command);
  expect(stdout + stderr).not.toBe("");
});

test.each([...blocksIn("js", "ts").entries()])("the README's program %d", async (_, source) => {
  writeFileSync(join(folder, "readme.mts"), source);
  expect((await run(resolve("node_modules/.bin/tsx"), "readme.mts")).stdout).not.toBe("");
});

test.each(readdirSync("examples").filter((name) => name.endsWith(".mjs")))("examples/%s", async (name) => {
  expect((await run("node", `examples/${name}`)).stdout).not.toBe("");
});
