import { z } from "zod";
import { labelIndex } from "../radius/decision.js";
import { errorResult, type RadiusBounds, type RadiusResult, radiusResultSchema } from "../radius/result.js";
import { type SearchOptions, searchOptionsSchema } from "../radius/search-options.js";
import { defineEndpoint, type Endpoint, nameIn, type Offer, textField, timeoutField } from "./endpoint.js";
import type { ServerOptions } from "./options.js";
import { type RadiusInput, radiusOrder } from "./radius-service.js";
import { Refusal } from "./refusal.js";

export interface ModelOffer extends Offer<RadiusInput, RadiusResult, RadiusBounds> {
  readonly labels: readonly string[];
}

const mostNameLength = 256;

/** What a request leaves out is the server's to choose, so the schema's own defaults are taken off. */
function withoutDefaults(): Record<keyof SearchOptions, z.ZodType> {
  const fields = Object.entries(searchOptionsSchema.shape).map(([key, field]) => [
    key,
    field instanceof z.ZodDefault ? z.optional(field.unwrap()).describe(field.description ?? "") : field,
  ]);
  return Object.fromEntries(fields);
}

export function radiusEndpoint(
  models: ReadonlyMap<string, ModelOffer>,
  defaults: SearchOptions,
  options: ServerOptions,
): Endpoint {
  const offerOf = (name: string): ModelOffer => models.get(name) as ModelOffer;
  return defineEndpoint({
    name: "radius",
    summary: "How many words can be swapped for synonyms before the label changes",
    settings: z.object({ model: nameIn(models), ...withoutDefaults(), timeout: timeoutField(options) }),
    item: z.object({
      text: textField(options),
      pair: textField(options).optional().describe("The second text of a sentence pair"),
      label: z
        .union([z.string().max(mostNameLength), z.int()], { error: "Expected a name or a class number" })
        .nullish()
        .describe("The label to keep: the model's prediction"),
      id: z.string().max(mostNameLength).optional(),
    }),
    result: radiusResultSchema,
    concurrency: ({ model }) => offerOf(model).concurrency(),
    async answer(settings, { text, pair, label, id }, dispatchOptions) {
      const { labels, dispatch } = offerOf(settings.model);
      const search = searchOptionsSchema.parse({ ...defaults, ...settings });
      if (label != null && search.targetLabel === defaults.targetLabel && labelIndex(labels, label) === undefined) {
        throw new Refusal(400, `label: it is not one of the model's labels, which are ${labels.join(", ")}`);
      }
      return dispatch(
        radiusOrder({ text, pair, label: label ?? undefined, id }, search, options.maxTimeout),
        dispatchOptions,
      );
    },
    failed: ({ label, ...item }, message) => errorResult({ ...item, label: label ?? undefined }, message),
  });
}
