import type { Direction } from "./classifier.js";
import type { Influence } from "./token-model.js";
import type { TokenSpace } from "./tokenizer/token-space.js";

/** See `PreparedText.forecast`. A replacement of several tokens counts as their mean, at each place of the word. */
export async function forecastSwaps(
  space: TokenSpace,
  influence: Influence,
  base: Int32Array,
  direction: Direction,
): Promise<Float32Array> {
  const input = space.encode(base, 0, base.length);
  const slots = space.locate(base);
  const trials = { places: [] as number[], words: [] as number[] };
  for (const { places, replacements } of slots) {
    for (const place of places) {
      for (const word of [input.ids[place], ...replacements.flat()]) {
        trials.places.push(place);
        trials.words.push(word);
      }
    }
  }
  const effects = await influence(input, direction, trials);
  const { firstSwap } = space.table;
  const changes = new Float32Array(firstSwap[slots.length]);
  let next = 0;
  for (const [slot, { places, replacements }] of slots.entries()) {
    for (const _ of places) {
      const lost = effects[next++];
      for (const [index, tokens] of replacements.entries()) {
        changes[firstSwap[slot] + index] -= lost;
        for (const _ of tokens) changes[firstSwap[slot] + index] += effects[next++] / tokens.length;
      }
    }
  }
  return changes.map((change) => (Number.isFinite(change) ? change : 0));
}
