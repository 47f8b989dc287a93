import { z } from "zod";
import type { EngineOptions } from "../engine/options.js";
import { packageFile } from "../engine/paths.js";
import { Pool } from "../engine/pool.js";
import { defineEndpoint, type Endpoint, nameIn, type Offer, textField } from "./endpoint.js";
import type { ServerOptions } from "./options.js";
import type { Service } from "./service.js";

const resultSchema = z.object({
  text: z.string(),
  label: z.string(),
  logits: z.array(z.number()),
  region: z.int().nullable().describe("The verified region that holds the text, if one does"),
  regionFile: z.string().nullable(),
  proven: z.boolean(),
  truncated: z.boolean(),
  seconds: z.number(),
});
export type RegionResult = z.infer<typeof resultSchema>;

export interface RegionSetup extends EngineOptions {
  readonly folder: string;
}

/** An embedder is large and uses several cores by itself, so a folder has one thread. */
export function regionService(setup: RegionSetup): Service<string, RegionResult> {
  const pool = new Pool(packageFile("dist/worker.js"), 1, setup);
  return {
    workers: 1,
    attempt: ({ input }) => pool.run("server.region", input),
    isCut: () => false,
    close: () => pool.close(),
  };
}

export function regionEndpoint(
  folders: ReadonlyMap<string, Offer<string, RegionResult>>,
  options: ServerOptions,
): Endpoint {
  const offerOf = (name: string): Offer<string, RegionResult> => folders.get(name) as Offer<string, RegionResult>;
  return defineEndpoint({
    name: "region",
    summary: "A text's label, and the verified region that holds it",
    settings: z.object({ regions: nameIn(folders) }),
    item: z.object({ text: textField(options) }),
    result: resultSchema,
    concurrency: ({ regions }) => offerOf(regions).concurrency(),
    answer: ({ regions }, { text }, dispatchOptions) =>
      offerOf(regions).dispatch({ input: text, timeout: null }, dispatchOptions),
  });
}
