// Builds wasm/textcert.wasm with Emscripten, or with --check fails if it was built from other sources.
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";

const linesOf = (file) => readFileSync(file, "utf8").trim().split("\n");

function sourcesHash() {
  const core = readdirSync("native", { recursive: true })
    .filter((name) => /\.(cpp|hpp|inl|txt)$/.test(name) && !name.startsWith("node/"))
    .map((name) => `native/${name}`);
  const hash = createHash("sha256");
  for (const file of [...core, "wasm/glue.cpp", "wasm/build.mjs"].sort()) {
    hash.update(`${file}\0`).update(readFileSync(file));
  }
  return `${hash.digest("hex")}\n`;
}

function build() {
  const flags = [...linesOf("native/flags.txt"), "-msimd128", "-fwasm-exceptions"];
  const sources = [...linesOf("native/sources.txt").map((name) => `native/${name}`), "wasm/glue.cpp"];
  const run = (options) => execFileSync("em++", [...flags, ...options], { stdio: "inherit" });
  mkdirSync("build-wasm", { recursive: true });
  const objects = sources.map((source) => {
    const object = `build-wasm/${source.replaceAll("/", "-")}.o`;
    run(["-std=c++20", "-Wall", "-Wextra", "-Werror", "-Inative", "-c", source, "-o", object]);
    return object;
  });
  const memory = ["-sALLOW_MEMORY_GROWTH", "-sMAXIMUM_MEMORY=2GB"];
  run([...objects, ...memory, "-sSTANDALONE_WASM", "--no-entry", "-o", "wasm/textcert.wasm"]);
  writeFileSync("wasm/sources.sha256", sourcesHash());
}

if (!process.argv.includes("--check")) {
  build();
} else if (readFileSync("wasm/sources.sha256", "utf8") !== sourcesHash()) {
  console.error("wasm/textcert.wasm is stale: run `npm run build:wasm` and commit the result.");
  process.exit(1);
}
