// `npm run build:addon`. It fails only if there is a compiler and the addon still does not build.
import { rmSync } from "node:fs";
import { buildAddon, explainFallback, hasCompiler } from "./addon.mjs";

// So that CMake finds a CUDA toolkit that was installed since the last build. Compiled objects are kept.
rmSync("build/CMakeCache.txt", { force: true });

if (!buildAddon()) {
  explainFallback();
  process.exitCode = hasCompiler() ? 1 : 0;
}
