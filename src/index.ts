export type { BackendChoice } from "./engine/backend.js";
export type { Backend } from "./engine/core.js";
export { InputError } from "./errors.js";
export type { Slot, Substitution, SubstitutionSpace, TextInput } from "./text/space.js";
export { openSynonyms, type SpaceOptions, type Synonyms, type SynonymTable, UsedSynonyms } from "./text/synonyms.js";
