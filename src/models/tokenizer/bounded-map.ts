/** A cache that starts afresh when it is full. Unlike an LRU cache, a hit costs no more than a Map's. */
export class BoundedMap<Value> extends Map<string, Value> {
  private weight = 0;

  constructor(private readonly capacity: number) {
    super();
  }

  keep(key: string, value: Value, weight = 1): Value {
    this.weight += weight;
    if (this.weight > this.capacity) {
      this.clear();
      this.weight = weight;
    }
    // A slice would keep the whole text that it came from alive.
    this.set(Array.from(key).join(""), value);
    return value;
  }
}
