/** Bad usage or input. The message names the cause and the place; the command exits with 2, the server answers 4xx. */
export class InputError extends Error {
  override readonly name = "InputError";
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
