/** Booleans arrive as 0 or 1, and undefined fields are left out. Arrays are copied, both ways. */
export type CoreValue = number | boolean | string | Float32Array | Float64Array | Int32Array | undefined;
export type CoreArguments = Readonly<Record<string, CoreValue>>;

/** The interface that the addon and the WASM module both expose. Operations are defined by `Operation` in C++. */
export interface CoreModule {
  call<Results = unknown>(operation: string, args: CoreArguments): Results;
}

export type Backend = "cuda" | "native" | "wasm";

export interface Core extends CoreModule {
  readonly backend: Backend;
}

/** A network, search or other object that lives in the core until it is released. */
export class Resource {
  readonly handle: number;

  constructor(
    readonly core: Core,
    operation: string,
    args: CoreArguments,
  ) {
    this.handle = core.call<{ handle: number }>(operation, args).handle;
  }

  /** Calls an operation with this resource as its `handle` argument. */
  call<Results = unknown>(operation: string, args: CoreArguments = {}): Results {
    return this.core.call<Results>(operation, { ...args, handle: this.handle });
  }

  release(): void {
    this.call("release");
  }
}
