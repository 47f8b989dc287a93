// Who may talk to the server. The checks of Host and Origin keep web pages, and names that were rebound to this
// address, from using a server that trusts its own machine.
import { createHash, timingSafeEqual } from "node:crypto";
import type { IncomingHttpHeaders } from "node:http";
import { BlockList, isIP } from "node:net";
import { hostname } from "node:os";
import { InputError } from "../errors.js";
import type { ServerOptions } from "./options.js";
import { Refusal } from "./refusal.js";

const loopback = new BlockList();
loopback.addSubnet("127.0.0.0", 8);
loopback.addAddress("::1", "ipv6");

function isLoopback(host: string): boolean {
  if (host === "localhost" || host === "127.0.0.1") return true;
  const family = isIP(host);
  return family !== 0 && loopback.check(host, family === 6 ? "ipv6" : "ipv4");
}

/** The name in `host` or `host:port`, and nothing for any other string. */
function nameIn(authority: string): string | undefined {
  const [, bracketed, plain] = authority.match(/^(?:\[([\da-f:.]+)\]|([\w.-]+))(?::\d+)?$/i) ?? [];
  return (bracketed ?? plain)?.toLowerCase();
}

const fingerprint = (secret: string): Buffer => createHash("sha256").update(secret).digest();

export class Guard {
  private readonly isLocal: boolean;
  private readonly allowed: ReadonlySet<string | undefined>;
  private readonly ownNames: readonly string[];
  private readonly token?: Buffer;

  constructor({ host, allowHost, token }: Pick<ServerOptions, "host" | "allowHost" | "token">) {
    this.isLocal = isLoopback(host.toLowerCase());
    if (!this.isLocal && token === undefined) {
      throw new InputError(`Listening on ${host} needs a token. Set TEXTCERT_TOKEN, or pass --token`);
    }
    this.allowed = new Set(allowHost.map(nameIn));
    if (this.allowed.has(undefined)) throw new InputError("--allow-host takes a host name, such as cert.example.com");
    this.ownNames = this.isLocal ? [] : [host.toLowerCase(), hostname().toLowerCase()];
    this.token = token === undefined ? undefined : fingerprint(token);
  }

  checkSource({ host = "", origin }: IncomingHttpHeaders): void {
    if (!this.isOurs(nameIn(host))) throw new Refusal(403, "Host: not a name of this server. See --allow-host");
    if (origin === undefined) return;
    const authority = origin.match(/^https?:\/\/(.+)$/)?.[1] ?? "";
    if (authority.toLowerCase() === host.toLowerCase() || this.allowed.has(nameIn(authority))) return;
    throw new Refusal(403, "Origin: pages from other sites may not call this server");
  }

  checkToken({ authorization = "" }: IncomingHttpHeaders): void {
    if (this.token === undefined) return;
    const given = authorization.match(/^Bearer +(.+)$/i)?.[1] ?? "";
    if (!timingSafeEqual(fingerprint(given), this.token))
      throw new Refusal(401, "Authorization: a valid bearer token is required");
  }

  private isOurs(name?: string): boolean {
    if (name === undefined) return false;
    // An address cannot be rebound, and behind a port mapping the server does not know its own.
    const isAddress = !this.isLocal && isIP(name) !== 0;
    return isLoopback(name) || isAddress || this.allowed.has(name) || this.ownNames.includes(name);
  }
}
