import { defineConfig } from "vitest/config";

/** `unit` needs only the checkout. The others need `../shared`, hub models, Redis and Chromium. */
const suites = ["unit", "shared", "hub", "redis", "browser"];

export default defineConfig({
  test: {
    projects: suites.map((name) => ({
      test: { name, include: [`test/${name}/**/*.test.ts`], testTimeout: 300_000, hookTimeout: 300_000 },
    })),
  },
});
