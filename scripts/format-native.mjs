// Formats the C++ and CUDA sources, or with --check fails if any would change.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";

const files = ["native", "wasm", "test", "bench"].flatMap((folder) =>
  readdirSync(folder, { recursive: true })
    .filter((name) => /\.(cpp|hpp|inl|cu|cuh)$/.test(name))
    .map((name) => `${folder}/${name}`),
);
const mode = process.argv.includes("--check") ? ["--dry-run", "--Werror"] : ["-i"];
process.exit(spawnSync("clang-format", [...mode, ...files], { stdio: "inherit" }).status ?? 1);
