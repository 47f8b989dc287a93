export type { BackendChoice } from "./engine/backend.js";
export type { Backend } from "./engine/core.js";
export { InputError } from "./errors.js";
