import { setMaxListeners } from "node:events";

/** `npx` and `npm run` pass on a Ctrl-C that the terminal has sent already, and that is not a second one. */
const echoMilliseconds = 500;

/** Aborts on Ctrl-C or SIGTERM, so that a command can return what it has. A second signal ends the process at once. */
export function interruptSignal(): AbortSignal {
  const controller = new AbortController();
  const interrupt = (): void => {
    setTimeout(() => process.off("SIGINT", interrupt).off("SIGTERM", interrupt), echoMilliseconds).unref();
    controller.abort();
  };
  process.on("SIGINT", interrupt).on("SIGTERM", interrupt);
  // Every task in flight listens.
  setMaxListeners(0, controller.signal);
  return controller.signal;
}

/** What shells report for Ctrl-C. A script must not take an interrupted run for a finished one. */
export const interruptedExitCode = 130;
