// Offers a server on loopback ten times the requests that it can serve, for a minute.
import { once } from "node:events";
import { setTimeout as sleep } from "node:timers/promises";
import { Worker } from "node:worker_threads";
import { quantile, type Suite, timed } from "../support/measure.js";
import { askEach, megabytesOf, mrRows, type Server, startServer } from "../support/services.js";

const settings = { timeout: 1 };
const mostRequests = 400_000;

/** On a thread of its own, so that it times the server and not the busy load generator. */
const healthProbe = `
  const { parentPort, workerData } = require("node:worker_threads");
  const { get } = require("node:http");
  const milliseconds = [];
  const timer = setInterval(() => {
    const start = performance.now();
    get(workerData, (response) => response.resume().on("end", () => milliseconds.push(performance.now() - start)));
  }, 100);
  parentPort.once("message", () => {
    clearInterval(timer);
    setTimeout(() => parentPort.postMessage(milliseconds), 1000);
  });`;

/** Open loop: requests go out on schedule whether or not earlier ones were answered. */
async function offer(
  server: Server,
  rows: readonly object[],
  rate: number,
  seconds: number,
): Promise<Map<string, number>> {
  const outcomes = new Map<string, number>();
  const inFlight = new Set<Promise<void>>();
  const send = async (row: object): Promise<void> => {
    const answer = server.call("/v1/radius", { model: "mr", ...settings, ...row });
    const outcome = await answer.then(
      ({ status }) => String(status),
      ({ code }) => String(code),
    );
    outcomes.set(outcome, (outcomes.get(outcome) ?? 0) + 1);
  };
  const start = performance.now();
  for (let sent = 0; sent < Math.min(mostRequests, rate * seconds); await sleep(5)) {
    for (const due = (rate * (performance.now() - start)) / 1000; sent < due; sent++) {
      const sending: Promise<void> = send(rows[sent % rows.length]).finally(() => inFlight.delete(sending));
      inFlight.add(sending);
    }
  }
  await Promise.all(inFlight);
  return outcomes;
}

const suite: Suite = async ({ quick, record }) => {
  const rows = await mrRows(quick ? 200 : 1000);
  const seconds = quick ? 6 : 60;
  const server = await startServer();
  try {
    const capacity = rows.length / (await timed(() => askEach(server, rows, settings)))[0];
    const probe = new Worker(healthProbe, { eval: true, workerData: `${server.url}/healthz` });
    const memory = [1, 2, 3, 4, 5, 6].map((sixth) =>
      sleep((1000 * seconds * sixth) / 6).then(() => megabytesOf(server)),
    );
    const outcomes = await offer(server, rows, 10 * capacity, seconds);
    probe.postMessage("stop");
    const [health]: number[][] = await once(probe, "message");
    await probe.terminate();

    const through = "server";
    const counts = [...outcomes].map(([outcome, count]) => `${count} × ${outcome}`).join(", ");
    const load = `${(10 * capacity).toFixed(0)} requests/s for ${seconds} s`;
    record({ what: `outcomes of ${load}`, through, value: counts, target: "only 200, 429 and 503" });
    const megabytes = (await Promise.all(memory)).map((value) => value.toFixed(0)).join(", ");
    record({ what: "memory after each sixth", through, value: megabytes, unit: "MB", target: "flat" });
    record({ what: "health, 99th percentile", through, value: quantile(health, 0.99), unit: "ms" });
    record({
      what: `health, slowest of ${health.length}`,
      through,
      value: Math.max(...health),
      unit: "ms",
      target: "under 100",
    });
  } finally {
    await server.stop();
  }
};
export default suite;
