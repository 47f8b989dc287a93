import { z } from "zod";
import { defineEndpoint, type Endpoint, nameIn, type Offer, textField } from "./endpoint.js";
import type { ServerOptions } from "./options.js";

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
