import { z } from "zod";
import { canonical, sha256 } from "../../core/json.ts";
import { MINUTE_MS } from "../../core/limits.ts";
import type { Clock } from "../../core/ports.ts";
import { report, traceOf } from "../../core/report.ts";
import { within } from "../../core/within.ts";
import type { McpServer } from "../../define/mcp.ts";
import { type ListedTool, listedTool, listTools, statusOf } from "./session.ts";

export const FRESH_MS = 5 * MINUTE_MS;
/** The wait after a first failure. It doubles up to FRESH_MS. */
export const RETRY_MS = 30_000;
export const LISTING_MS = 10_000;
/** How long a step waits for a refresh, once the server has answered or failed before. */
export const PATIENCE_MS = 500;

/**
 * One server's tools as an isolate last knew them, backed by R2. A change of tools starts an epoch in every
 * case, so an outage must not look like one.
 *
 * It holds only data: in workerd, a promise made for one request may never settle for another.
 */
export class Catalogue {
  /** The same array until the tools change. Undefined if they have never been seen. */
  tools: ListedTool[] | undefined;
  #digest: string | undefined;
  #storedDigest: string | undefined;
  #dueAt = 0;
  #failures = 0;

  async refreshIfDue(server: McpServer, blobs: R2Bucket, clock: Clock): Promise<void> {
    if (clock.now() < this.#dueAt) return;
    // Headers stay out of the key, so that a rotated token keeps the catalogue.
    const key = `mcp/${server.name}/${await sha256(server.url)}.json`;
    if (!this.tools) await this.#restore(blobs, key);
    if (clock.now() < this.#dueAt) return;
    if (!this.tools && this.#failures === 0) return this.#refresh(server, blobs, key, clock);

    // Other steps carry on with what is known. If this one dies, the next tries again when the claim lapses.
    this.#dueAt = clock.now() + RETRY_MS;
    const waited = Promise.withResolvers<void>();
    const cancel = clock.after(PATIENCE_MS, waited.resolve);
    await Promise.race([this.#refresh(server, blobs, key, clock), waited.promise]);
    cancel();
  }

  async #refresh(server: McpServer, blobs: R2Bucket, key: string, clock: Clock): Promise<void> {
    try {
      const tools = await within(clock, LISTING_MS, new AbortController().signal, (signal) =>
        listTools(server, signal),
      );
      const digest = await sha256(canonical(tools));
      if (digest !== this.#digest) [this.tools, this.#digest] = [tools, digest];
      this.#failures = 0;
      this.#dueAt = clock.now() + FRESH_MS;
      await this.#store(blobs, key, clock);
    } catch (error) {
      this.#dueAt = clock.now() + Math.min(FRESH_MS, RETRY_MS * 2 ** this.#failures++);
      report("warn", "mcp.unlisted", { server: server.name, status: statusOf(error), ...traceOf(error) });
    }
  }

  async #restore(blobs: R2Bucket, key: string): Promise<void> {
    try {
      const stored = await blobs.get(key);
      if (!stored) return;
      const tools = z.array(listedTool).parse(await stored.json());
      const digest = await sha256(canonical(tools));
      if (!this.tools) [this.tools, this.#digest, this.#storedDigest] = [tools, digest, digest];
    } catch (error) {
      report("warn", "mcp.catalogue_unread", { key, ...traceOf(error) });
    }
  }

  /** Only on a change, because R2 takes one write a second to a key. */
  async #store(blobs: R2Bucket, key: string, clock: Clock): Promise<void> {
    if (this.#storedDigest === this.#digest) return;
    this.#storedDigest = this.#digest;
    try {
      await blobs.put(key, JSON.stringify(this.tools));
    } catch (error) {
      this.#storedDigest = undefined;
      this.#dueAt = clock.now() + RETRY_MS;
      report("warn", "mcp.catalogue_unstored", { key, ...traceOf(error) });
    }
  }
}
