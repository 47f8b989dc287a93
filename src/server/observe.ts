// Metrics and logs. Both name a request by its route's pattern only, so neither ever holds a user's text.
import type { FastifyInstance } from "fastify";
import { Counter, collectDefaultMetrics, Gauge, Histogram, Registry } from "prom-client";
import type { Traffic } from "./traffic.js";

const durationBuckets = [0.001, 0.005, 0.01, 0.05, 0.1, 0.5, 1, 5, 10, 30, 60, 120];
/** As nginx logs a client that hung up. */
const hungUp = 499;
/** Lines are written together, since a system call for each would slow quick requests. */
const logMilliseconds = 50;
const mostUnwrittenLogBytes = 2 ** 20;

/** Standard output, but a reader that falls behind or goes away only loses lines, and cannot stop the server. */
export function logStream(): { write(line: string): void } {
  const stdout = process.stdout.on("error", () => {});
  let lines = "";
  const flush = (): void => {
    if (stdout.writable && stdout.writableLength < mostUnwrittenLogBytes) stdout.write(lines);
    lines = "";
  };
  return {
    write(line) {
      if (lines === "") setTimeout(flush, logMilliseconds);
      lines += line;
    },
  };
}

/** An error's message may quote the request, so only its kind and its place are logged. */
export function loggable(error: Error): { type: string; message: string; stack: string } {
  const frames = (error.stack ?? "").replace(error.message, "").split("\n").slice(1);
  return { type: error.name, message: "withheld", stack: frames.join("\n") };
}

export function observe(app: FastifyInstance, traffic: Traffic): Registry {
  const register = new Registry();
  const registers = [register];
  collectDefaultMetrics({ register });
  const requests = new Counter({
    name: "textcert_requests_total",
    help: "Requests by route and status code",
    labelNames: ["route", "status"],
    registers,
  });
  const durations = new Histogram({
    name: "textcert_request_duration_seconds",
    help: "Time from a request's head to the end of its answer",
    labelNames: ["route"],
    buckets: durationBuckets,
    registers,
  });
  const gauge = (name: string, help: string, read: () => number): Gauge =>
    new Gauge({
      name,
      help,
      registers,
      collect() {
        this.set(read());
      },
    });
  gauge("textcert_requests_in_hand", "Requests that are running or waiting", () => traffic.size);
  gauge("textcert_jobs_running", "Batch jobs that have not ended", () => traffic.jobs.running.length);

  app.addHook("onRequest", (request, reply, done) => {
    const start = performance.now();
    reply.raw.once("close", () => {
      const seconds = (performance.now() - start) / 1000;
      const route = request.routeOptions.url ?? "unknown";
      const status = reply.raw.writableFinished ? reply.raw.statusCode : hungUp;
      requests.inc({ route, status });
      durations.observe({ route }, seconds);
      request.log.info({ method: request.method, route, status, seconds }, "request");
    });
    done();
  });
  return register;
}
