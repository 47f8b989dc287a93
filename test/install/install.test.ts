// Installs textcert as its users do. The git URL serves the last commit, not the working tree.
import { existsSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { afterAll, beforeAll, expect, test, vi } from "vitest";
import { type Environment, offline, plain, root, run, withInstall, withoutCompiler } from "./project.js";

vi.setConfig({ testTimeout: 20 * 60_000, hookTimeout: 20 * 60_000 });

const gitUrl = `git+file://${process.cwd()}`;
const model = "node_modules/textcert/examples/robot-intent";
const text = "are you a real person";
let packed: string;

beforeAll(async () => {
  const { stdout } = await run(".", plain, "npm", "pack", "--json", "--pack-destination", root);
  packed = join(root, JSON.parse(stdout)[0].filename);
});

afterAll(() => rmSync(root, { recursive: true }));

const count = (output: string, words: string) => output.split(words).length - 1;

const program = `
import { type RadiusResult, radius } from "textcert";
const result: RadiusResult = await radius("${text}", { model: "${model}", maxRadius: 1 });
// @ts-expect-error A status is a string.
const status: number = result.status;
console.log(JSON.stringify(result));
`;

/** The main job, through the command and through typed code. Gives what the command wrote to stderr. */
async function expectMainJob(folder: string, env: Environment, backend: "native" | "wasm") {
  const job = ["radius", "--model", model, "--text", text, "--max-radius", "1", "--json"];
  const command = await run(folder, env, "npx", "textcert", ...job);
  writeFileSync(join(folder, "main.ts"), program);
  await run(folder, plain, resolve("node_modules/.bin/tsc"), "--strict", "--module", "nodenext", "main.ts");
  const library = await run(folder, env, "node", "main.js");
  for (const { stdout, stderr } of [command, library]) {
    expect(JSON.parse(stdout)).toMatchObject({ text, predicted: "positive", safeRadius: expect.any(Number) });
    expect(count(stderr, "slower WASM core")).toBe(backend === "wasm" ? 1 : 0);
  }
  const doctor = await run(folder, env, "npx", "textcert", "doctor", "--json");
  expect(JSON.parse(doctor.stdout).backend).toBe(backend);
  return command.stderr;
}

async function expectOtherJobs(folder: string) {
  const textcert = (...args: string[]) => run(folder, offline, "npx", "textcert", ...args);
  const bounds = [0, 1, 2, 3].map(
    (at) => `(declare-const X_${at} Real) (assert (>= X_${at} 0)) (assert (<= X_${at} 1))`,
  );
  writeFileSync(join(folder, "p.vnnlib"), [...bounds, "(declare-const Y_0 Real) (assert (>= Y_0 1000))"].join("\n"));
  const verdict = await textcert("vnnlib", resolve("test/fixtures/onnx/dense/regressor-sklearn.onnx"), "p.vnnlib");
  expect(verdict.stdout).toMatch(/^unsat/);
  writeFileSync(join(folder, "texts.txt"), `${text}\nwhat is the weather\n`);
  await textcert("radius", "--model", model, "--data", "texts.txt", "--max-radius", "1", "--out", "run.jsonl");
  await textcert("report", "run.jsonl", "--out", "run.html");
  expect(readFileSync(join(folder, "run.html"), "utf8")).toContain("what is the weather");
  const subjects = ["the film", "the movie", "a film", "a movie", "film", "movie"];
  const rows = ["good", "bad"].flatMap((label) =>
    subjects.flatMap((subject) =>
      ["is", "was"].map((verb) => `${label} ${label} ${subject} ${verb} ${label},${label}`),
    ),
  );
  writeFileSync(join(folder, "train.csv"), ["text,label", ...rows].join("\n"));
  const embedder = resolve("test/fixtures/embedders/tiny");
  await textcert(
    "regions",
    "fit",
    "--train",
    "train.csv",
    "--label",
    "good",
    "--embedder",
    embedder,
    "--out",
    "regions",
  );
  await textcert("regions", "verify", "regions");
  expect((await textcert("regions", "classify", "regions", "good good the film is good")).stdout).toMatch(/^good/);
}

test("the packed file runs its prebuilt addon, and builds one with node-gyp where none fits", () =>
  withInstall(plain, [packed], async (folder) => {
    const installed = join(folder, "node_modules/textcert");
    expect(await expectMainJob(folder, plain, "native")).not.toContain("slower");
    expect(existsSync(join(installed, "build"))).toBe(false);

    writeFileSync(join(installed, `prebuilds/${process.platform}-${process.arch}/textcert.node`), "for another system");
    await run(folder, withoutCompiler, "npm", "rebuild", "textcert");
    await expectMainJob(folder, withoutCompiler, "wasm");

    await run(folder, plain, "npm", "rebuild", "textcert");
    expect(existsSync(join(installed, "build/config.gypi"))).toBe(true);
    await expectMainJob(folder, plain, "native");
  }));

test("the packed file runs every job with no compiler, no onnxruntime-node and no network", () =>
  withInstall(withoutCompiler, [packed, "--omit=optional"], async (folder) => {
    expect(count(await expectMainJob(folder, offline, "native"), "slower onnxruntime-web")).toBe(1);
    await expectOtherJobs(folder);
  }));

test("the packed file needs no install script", () =>
  withInstall(withoutCompiler, [packed, "--ignore-scripts"], async (folder) => {
    expect(await expectMainJob(folder, offline, "native")).not.toContain("slower");
  }));

test("a git URL installs without a compiler, and runs on WASM", () =>
  withInstall(withoutCompiler, [gitUrl], async (folder) => {
    await expectMainJob(folder, offline, "wasm");
  }));

test("a git URL installs with a compiler, and runs the addon", () =>
  withInstall(plain, [gitUrl], async (folder) => {
    await expectMainJob(folder, plain, "native");
  }));
