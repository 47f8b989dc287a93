import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync } from "node:fs";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";
import { expect, onTestFinished, test, vi } from "vitest";
import { loadClassifier, resolveModel } from "../../src/models/load.js";
import { classifierOf, modelFixture, modelFolder, readModelFixture } from "../support/models.js";

const commit = "0123456789".repeat(4);
const model = "someone/tiny";
const fixture = "bert-bf16-sharded";

/** Serves one repository as the hub does, and gives the names of the files that were downloaded. */
async function startHub(extraFiles: Record<string, Buffer> = {}, damaged?: string) {
  const stored = readdirSync(modelFixture(fixture)).map((name) => [
    name,
    readFileSync(modelFixture(`${fixture}/${name}`)),
  ]);
  const files: Record<string, Buffer> = { ...Object.fromEntries(stored), ...extraFiles };
  const entries = Object.entries(files).map(([path, bytes]) => {
    const lfs = { oid: createHash("sha256").update(bytes).digest("hex"), size: bytes.length };
    return { type: "file", path, size: bytes.length, oid: path, lfs };
  });
  const downloads: string[] = [];
  const server = createServer(({ url = "" }, response) => {
    const [, name] = url.split(`/${model}/resolve/${commit}/`);
    if (name) downloads.push(name);
    if (name) response.end(name === damaged ? Buffer.alloc(files[name].length) : files[name]);
    else if (url.startsWith(`/api/models/${model}/tree/${commit}`)) response.end(JSON.stringify(entries));
    else if (url.match(`^/api/models/${model}/revision/(main|${commit})`))
      response.end(JSON.stringify({ sha: commit }));
    else response.writeHead(404).end();
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  vi.stubEnv("HF_ENDPOINT", `http://127.0.0.1:${(server.address() as AddressInfo).port}`);
  vi.stubEnv("HF_HUB_CACHE", modelFolder({}));
  vi.stubEnv("HF_TOKEN", "");
  vi.stubEnv("HF_HUB_OFFLINE", "");
  onTestFinished(() => {
    vi.unstubAllEnvs();
    server.close();
  });
  return downloads;
}

test("a hub model is downloaded once, with one set of weights, and then works offline", async () => {
  const downloads = await startHub({
    "onnx/model.onnx": Buffer.from("unread"),
    "pytorch_model.bin": Buffer.from("unread"),
  });
  const { inputs, logits } = readModelFixture(`${fixture}/expected.json`);
  const first = await classifierOf({ model });
  expect((await first.score([inputs[0]]))[0]).toBeCloseTo(logits[0][0], 4);
  expect(first.info.provenance).toMatchObject({ revision: commit, weights: "model.safetensors.index.json" });
  expect(downloads.filter((name) => !name.includes("safetensors"))).toEqual(["config.json", "vocab.txt"]);

  downloads.length = 0;
  await resolveModel({ model });
  vi.stubEnv("HF_HUB_OFFLINE", "1");
  expect((await classifierOf({ model })).info).toEqual(first.info);
  expect(downloads).toEqual([]);
});

test("a name or revision that the hub lacks is refused with the way out", async () => {
  await startHub();
  const refusal = { name: "InputError", message: expect.stringMatching(/the hub answers 404.*HF_TOKEN/) };
  await expect(loadClassifier({ model: "someone/else" })).rejects.toMatchObject(refusal);
  await expect(loadClassifier({ model, revision: "v2" })).rejects.toMatchObject(refusal);
  await expect(loadClassifier({ model, revision: "../../elsewhere" })).rejects.toThrow("not a valid name");
});

test("the user chooses among a hub model's weights if none has the usual name", async () => {
  const config = { ...readModelFixture(`${fixture}/config.json`), hidden_act: "silu" };
  const exports = { "first.onnx": Buffer.from("unread"), "second.onnx": Buffer.from("unread") };
  await startHub({ ...exports, "config.json": Buffer.from(JSON.stringify(config)) });
  await expect(resolveModel({ model })).rejects.toThrow("--weights: first.onnx, second.onnx");
  expect((await resolveModel({ model, weights: "second.onnx" })).options.stored?.weights).toBe("second.onnx");
});

test("a damaged download is not kept", async () => {
  const downloads = await startHub({}, "vocab.txt");
  await expect(loadClassifier({ model })).rejects.toThrow("vocab.txt arrived damaged");
  await expect(loadClassifier({ model })).rejects.toThrow("vocab.txt arrived damaged");
  expect(downloads).toEqual(["config.json", "vocab.txt", "vocab.txt"]);
});
