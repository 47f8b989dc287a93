import { defineConfig } from "vitest/config";

/** `unit` and `examples` need only the checkout. The others need `../shared`, hub models, Redis, Chromium and npm's registry. */
const suites = ["unit", "shared", "hub", "redis", "browser", "examples", "install"];

export default defineConfig({
  test: {
    projects: suites.map((name) => ({
      test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 300_000, hookTimeout: 300_000 },
    })),
  },
});
