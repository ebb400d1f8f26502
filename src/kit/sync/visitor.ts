// Fetches from someone's site as a well-behaved robot does: it says who it is, keeps to robots.txt, and waits when asked.

import { setTimeout as sleep } from "node:timers/promises";
import { gunzipSync } from "node:zlib";
import robots from "robots-parser";
import { messageOf } from "../../core/text.ts";

/** The package is CommonJS, and its types describe a default export that it does not have. */
const robotsParser = robots as unknown as typeof robots.default;

const ROBOT = "Caseboard";
const TIMEOUT_MS = 30_000;
const TRIES = 3;
const MAX_WAIT_SECONDS = 120;
const MAX_REDIRECTS = 5;
/** The sitemap protocol allows a file of 50 MB. */
const MAX_BYTES = 50 * 1024 * 1024;

export interface Fetched {
  /** Where it was found, after any redirects. */
  url: string;
  type: string;
  text: string;
}

/** The site answered, and not with the document. */
export class Refused extends Error {
  readonly status: number;

  constructor(status: number) {
    super(`The site answered ${status}.`);
    this.status = status;
  }
}

/** Takes a document that is not there for none. Any other failure may pass, so it is still thrown. */
export function unlessMissing(error: unknown): undefined {
  if (error instanceof Refused && error.status < 500 && error.status !== 429) return undefined;
  throw error;
}

export class Visitor {
  readonly #origin: string;
  #robots: ReturnType<typeof robotsParser> | undefined;
  /** No request starts before this time. */
  #nextAt = 0;

  private constructor(origin: string) {
    this.#origin = origin;
  }

  static async to(origin: string): Promise<Visitor> {
    const visitor = new Visitor(origin);
    const address = `${origin}/robots.txt`;
    visitor.#robots = robotsParser(address, (await visitor.get(address).catch(unlessMissing))?.text ?? "");
    return visitor;
  }

  /** The sitemaps that robots.txt names. */
  get sitemaps(): string[] {
    return this.#robots?.getSitemaps() ?? [];
  }

  mayRead(url: string): boolean {
    return this.#robots?.isDisallowed(url, ROBOT) !== true;
  }

  /** It asks nothing of any other site, wherever a sitemap or a redirect points. */
  async get(address: string): Promise<Fetched> {
    let url = new URL(address);
    for (let hop = 0; hop <= MAX_REDIRECTS; hop++) {
      if (url.origin !== this.#origin) throw new Error(`It leads to another site, ${url.origin}.`);
      const response = await this.#request(url);
      const type = response.headers.get("content-type") ?? "";
      if (response.ok) return { url: url.href, type, text: decoded(await bytesOf(response), type) };
      await response.body?.cancel();
      const location = response.status < 400 && response.headers.get("location");
      if (!location) throw new Refused(response.status);
      url = new URL(location, url);
    }
    throw new Error("It redirects too often.");
  }

  async #request(url: URL): Promise<Response> {
    for (let tries = 1; ; tries++) {
      while (this.#nextAt > Date.now()) await sleep(this.#nextAt - Date.now());
      this.#wait(this.#robots?.getCrawlDelay(ROBOT) ?? 0);
      const response = await fetch(url, {
        headers: { "user-agent": ROBOT },
        redirect: "manual",
        signal: AbortSignal.timeout(TIMEOUT_MS),
      }).catch((error: unknown) => {
        throw new Error(`The site did not answer: ${messageOf(Object(error).cause ?? error)}.`);
      });
      if (![429, 502, 503, 504].includes(response.status) || tries === TRIES) return response;
      await response.body?.cancel();
      const asked = response.headers.get("retry-after") ?? "";
      const seconds = /^\d+$/.test(asked) ? Number(asked) : (Date.parse(asked) - Date.now()) / 1_000;
      this.#wait(Number.isNaN(seconds) ? tries : seconds);
    }
  }

  #wait(seconds: number): void {
    this.#nextAt = Math.max(this.#nextAt, Date.now() + 1_000 * Math.min(seconds, MAX_WAIT_SECONDS));
  }
}

async function bytesOf({ body }: Response): Promise<Buffer> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of body ?? []) {
    size += chunk.length;
    if (size > MAX_BYTES) throw new Error("It is over 50 MB.");
    chunks.push(chunk);
  }
  const bytes = Buffer.concat(chunks);
  // A sitemap may be a .gz file, which the server sends as it is.
  return bytes[0] === 0x1f && bytes[1] === 0x8b ? gunzipSync(bytes, { maxOutputLength: MAX_BYTES }) : bytes;
}

/** In the character set that the server or the page names. */
function decoded(bytes: Buffer, type: string): string {
  const charset = /charset=["']?([\w-]+)/i.exec(`${type} ${bytes.toString("latin1", 0, 1_024)}`)?.[1];
  return new TextDecoder(charset ?? "utf-8").decode(bytes);
}
