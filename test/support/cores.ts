import { loadCore, probeBackend } from "../../src/engine/backend.js";

/** The back ends that can run here. WASM always can; CI also checks that the addon does. */
export const backends = (["native", "wasm"] as const).filter((name) => typeof probeBackend(name) !== "string");

/** Every build of the vector kernels. `open` selects it for the whole process. */
export const kernelBuilds = backends.flatMap((backend) =>
  (backend === "native" ? [0, 1, 2] : [0]).map((widest) => ({
    name: `${backend} ${widest}`,
    open() {
      const core = loadCore(backend);
      core.call("kernels", { widest });
      return core;
    },
  })),
);
