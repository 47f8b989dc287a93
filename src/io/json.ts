import { InputError, messageOf } from "../errors.js";

/** Each level costs tens of bytes for its one character, so a file of brackets would exhaust the heap. */
const mostDepth = 1000;
const [quote, backslash, openArray, closeArray, openObject, closeObject] = Array.from('"\\[]{}', (mark) =>
  mark.charCodeAt(0),
);

function nestsTooDeeply(json: string): boolean {
  let depth = 0;
  let isInString = false;
  for (let at = 0; at < json.length && depth <= mostDepth; at++) {
    const code = json.charCodeAt(at);
    if (code === quote) isInString = !isInString;
    else if (isInString) at += code === backslash ? 1 : 0;
    else if (code === openArray || code === openObject) depth++;
    else if (code === closeArray || code === closeObject) depth--;
  }
  return depth > mostDepth;
}

/** `JSON.parse` with a limit on nesting. `subject` starts the message of the `InputError`. */
export function parseJson(json: string, subject: string): unknown {
  if (nestsTooDeeply(json)) throw new InputError(`${subject} is nested over the limit of ${mostDepth} levels`);
  try {
    return JSON.parse(json);
  } catch (error) {
    throw new InputError(`${subject} is not valid JSON: ${messageOf(error)}`);
  }
}
