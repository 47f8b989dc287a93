// `npm run build:addon`. It fails only if there is a compiler and the addon still does not build.
import { buildAddon, explainFallback, hasCompiler } from "./addon.mjs";

if (!buildAddon()) {
  explainFallback();
  process.exitCode = hasCompiler() ? 1 : 0;
}
