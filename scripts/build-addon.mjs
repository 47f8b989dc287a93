// Builds the fullest addon that this machine allows. Without a compiler it succeeds too: textcert then runs on WASM.
import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";

const succeeds = (command, stdio = "inherit") => spawnSync(command, { shell: true, stdio }).status === 0;
const has = (program) => succeeds(`${program} --version`, "ignore");

function build() {
  if (!has(process.env.CXX ?? "c++")) {
    console.error("textcert: no C++ compiler found, so the slower WASM core will be used.");
    return true;
  }
  if (has("cmake") && has("cmake-js")) return succeeds("cmake-js compile --log-level warn");
  return succeeds("node-gyp rebuild --jobs max --loglevel warn");
}

if (process.argv.includes("--install")) {
  const hasPrebuilt = existsSync(`prebuilds/${process.platform}-${process.arch}/textcert.node`);
  if (!hasPrebuilt && !build()) console.error("textcert: the addon did not build, so the WASM core will be used.");
} else if (!build()) {
  process.exit(1);
}
