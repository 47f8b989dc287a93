import type { OutgoingHttpHeaders } from "node:http";
import type { FastifyReply } from "fastify";

/** Proxies drop a connection that is silent for long. */
const keepAliveMilliseconds = 15_000;

/** Server-sent events. The head goes out with the first, so that until then a failure can still have its status code. */
export class EventStream {
  private readonly keepAlive = setInterval(() => this.write(":\n\n"), keepAliveMilliseconds).unref();

  constructor(private readonly reply: FastifyReply) {
    reply.raw.once("close", () => clearInterval(this.keepAlive));
  }

  get hasStarted(): boolean {
    return this.reply.raw.headersSent;
  }

  /** Each supersedes the last, so a client that reads slowly misses some and costs no memory. */
  update(event: string, data: unknown): void {
    if (!this.reply.raw.writableNeedDrain) this.send(event, data);
  }

  end(event: string, data: unknown): void {
    this.send(event, data);
    this.reply.raw.end();
  }

  private send(event: string, data: unknown): void {
    this.write(`event: ${event}\ndata: ${JSON.stringify(data)}\n\n`);
  }

  private write(text: string): void {
    const { raw } = this.reply;
    if (raw.writableEnded || raw.destroyed) return;
    if (!this.hasStarted) {
      this.reply.header("content-type", "text/event-stream").header("x-accel-buffering", "no").hijack();
      raw.writeHead(200, this.reply.getHeaders() as OutgoingHttpHeaders);
    }
    raw.write(text);
  }
}
