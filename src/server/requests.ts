import type { FastifyInstance, FastifyRequest } from "fastify";
import type { z } from "zod";
import { parseJson } from "../io/json.js";
import { Refusal } from "./refusal.js";

/** Describing each of a million wrong numbers would hold the event loop for seconds. Zod does not type `abortEarly`. */
const toFirstFault = {
  abortEarly: true,
  error: (issue: { input?: unknown }): string | undefined => (issue.input === undefined ? "It is required" : undefined),
};

/** Bodies are JSON, and each part of a request is checked against its route's schema. */
export function checkRequests(app: FastifyInstance): void {
  app.removeAllContentTypeParsers();
  // Many clients send this type with every request, also with a DELETE that has no body.
  app.addContentTypeParser("application/json", { parseAs: "string" }, async (_: FastifyRequest, body: string) =>
    body === "" ? undefined : parseJson(body.replace(/^\uFEFF/, ""), "body: it"),
  );
  app.setValidatorCompiler<z.ZodType>(({ schema, httpPart }) => (data) => {
    const parsed = schema.safeParse(data, toFirstFault);
    if (parsed.success) return { value: parsed.data };
    const [{ path, message }] = parsed.error.issues;
    return { error: new Refusal(400, `${path.join(".") || httpPart}: ${message}`) };
  });
}
