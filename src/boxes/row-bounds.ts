import { Resource } from "../engine/core.js";

export const boundMethods = ["intervals", "linear"] as const;
export type BoundMethod = (typeof boundMethods)[number];

/** Boxes as two arrays of [boxes][inputs]. */
export interface FlatBoxes {
  readonly lower: Float32Array | Float64Array;
  readonly upper: Float32Array | Float64Array;
}

export interface Effort {
  readonly method: BoundMethod;
  /** Steps of slope optimisation for each linear bound: none. */
  readonly iterations?: number;
}

export interface RowRequest extends FlatBoxes, Effort {
  /** [count][outputs] */
  readonly rows: Float64Array;
  /** The CPU, if absent. */
  readonly device?: "gpu" | "emulated";
}

/** How many sides cross into the core at once: few enough to stay in cache, or enough to fill a GPU. */
const sidesPerCall = { cpu: 2 ** 17, device: 2 ** 21 };

/** The core's allowance covers this rounding. */
const asFloats = (sides: Float32Array | Float64Array): Float32Array =>
  sides instanceof Float32Array ? sides : new Float32Array(sides);

/** Proves lower bounds of rows · outputs for a network from `loadNetwork`. The caller releases it. */
export class RowBounds extends Resource {
  readonly inputs: number;
  readonly count: number;
  readonly boxesPerCall: number;

  constructor(loaded: Resource, rows: Float64Array, device?: RowRequest["device"]) {
    super(loaded.core, "rowBounds", { network: loaded.handle, rows, device });
    const { inputs, outputs } = loaded.call<{ inputs: number; outputs: number }>("denseNetwork.shape");
    this.inputs = inputs;
    this.count = rows.length / outputs;
    this.boxesPerCall = Math.ceil(sidesPerCall[device ? "device" : "cpu"] / Math.max(inputs, this.count));
  }

  /** [boxes][count], for the boxes from `first` up to `end`. -Infinity where nothing is proven. */
  over({ lower, upper }: FlatBoxes, first: number, end: number, { method, iterations = 0 }: Effort): Float32Array {
    return this.call<{ bounds: Float32Array }>("rowBounds.over", {
      lower: asFloats(lower.subarray(first * this.inputs, end * this.inputs)),
      upper: asFloats(upper.subarray(first * this.inputs, end * this.inputs)),
      linear: method === "linear",
      iterations,
    }).bounds;
  }
}

/**
 * Lower bounds of rows · outputs over each box, as [boxes][count]; -Infinity where nothing is proven, as for an empty
 * box. Boxes and rows may be the doubles nearest to the true numbers.
 */
export function boundRows(loaded: Resource, request: RowRequest): Float64Array {
  const rowBounds = new RowBounds(loaded, request.rows, request.device);
  try {
    const { inputs, count, boxesPerCall } = rowBounds;
    const boxes = request.lower.length / inputs;
    const bounds = new Float64Array(boxes * count);
    for (let first = 0; first < boxes; first += boxesPerCall) {
      bounds.set(rowBounds.over(request, first, first + boxesPerCall, request), first * count);
    }
    return bounds;
  } finally {
    rowBounds.release();
  }
}
