import { createHash } from "node:crypto";
import { canonical } from "../../core/json.ts";
import type { Accepted } from "./accept.ts";
import { fingerprint, markersOf, partsOf, toolFingerprint } from "./blocks.ts";
import { type Ttl, takesMarker, ttlOf } from "./breakpoints.ts";
import { citesAny } from "./citations.ts";
import type { TokenUsage } from "./models.ts";
import type { CacheControl } from "./schema.ts";
import { thinkingOptionsOf, thinkingTypeOf } from "./settings.ts";
import { toolsLoadedBy } from "./tools.ts";
import type { View } from "./view.ts";

const LOOKBACK_POSITIONS = 20;
const TTL_MS = { "5m": 300_000, "1h": 3_600_000 };

/** The prompt up to the end of one tool or block. */
interface Prefix {
  /** What it adds to the prefix before it. */
  text: string;
  tokens: number;
  position: number;
  ttl: Ttl | undefined;
}

function prefixesOf(request: Accepted, view: View): Prefix[] {
  const { body, catalogue } = request;
  const prefixes: Prefix[] = [];
  let setting = body.model;
  let tokens = 0;
  let position = 0;
  const add = (
    text: string,
    size: number,
    marker: CacheControl | null | undefined,
    sameRun = false,
  ): void => {
    tokens += size;
    if (!sameRun) position += 1;
    prefixes.push({ text: `${setting}\n${text}`, tokens, position, ttl: marker ? ttlOf(marker) : undefined });
    setting = "";
  };

  for (const { tool, tokens } of view.tools) add(toolFingerprint(tool), tokens, tool.cache_control);
  setting += canonical([body.output_config?.format, citesAny(request.entries)]);
  for (const { block, tokens } of view.system) add(fingerprint(block), tokens, block.cache_control);
  setting += messageSettingsOf(request, view);
  tokens += view.settingsTokens;
  const automatic = view.entries.findLast(takesMarker);
  for (const [i, entry] of view.entries.entries()) {
    const { role, block } = entry;
    // Unlike the thinking check, the cache sees the order of keys in a call's input.
    const content =
      block.type === "tool_use" ? block.id + block.name + JSON.stringify(block.input) : fingerprint(block);
    const sameRun =
      ["tool_use", "tool_result"].includes(block.type) && view.entries[i - 1]?.block.type === block.type;
    const marker = markersOf(block).at(-1) ?? (entry === automatic ? body.cache_control : undefined);
    add(
      `${role} ${content} ${toolsLoadedBy(block, catalogue).map(toolFingerprint)}`,
      entry.tokens,
      marker,
      sameRun,
    );
  }
  return prefixes;
}

/** A change in any of these loses the cached messages, but not the tools or the system prompt. */
function messageSettingsOf(request: Accepted, view: View): string {
  const { body, spec } = request;
  return canonical([
    body.tool_choice ?? { type: "auto" },
    thinkingTypeOf(request),
    thinkingOptionsOf(request).budget_tokens,
    body.output_config?.effort ?? spec.defaultEffort,
    view.entries.some(({ block }) => [block, ...partsOf(block)].some(({ type }) => type === "image")),
  ]);
}

export interface CacheUse {
  usage: Omit<TokenUsage, "output_tokens">;
  /** Call this when the response begins, because only then can other requests read what this one wrote. */
  commit(): void;
}

export class PromptCache {
  readonly #entries = new Map<string, { ttlMs: number; expiresAt: number }>();
  #sweptAt = 0;

  use(request: Accepted, view: View, now: number): CacheUse {
    this.#sweep(now);
    const prefixes = prefixesOf(request, view);
    const breakpoints = prefixes.filter(({ ttl, tokens }) => ttl && tokens >= request.spec.minCachedTokens);
    const reachable = keysInReach(prefixes, breakpoints);
    const hit = reachable.findLast(({ key }) => (this.#entries.get(key)?.expiresAt ?? 0) > now);

    const read = hit?.tokens ?? 0;
    const hourEnd = Math.max(read, breakpoints.findLast(({ ttl }) => ttl === "1h")?.tokens ?? 0);
    const end = Math.max(hourEnd, breakpoints.at(-1)?.tokens ?? 0);
    if (hit) this.#keep(hit.key, 0, now);
    return {
      usage: {
        input_tokens: view.tokens - end,
        cache_read_input_tokens: read,
        cache_creation_input_tokens: end - read,
        cache_creation: {
          ephemeral_5m_input_tokens: end - hourEnd,
          ephemeral_1h_input_tokens: hourEnd - read,
        },
      },
      commit: () => {
        for (const { key, ttl, tokens } of reachable) {
          if (ttl && tokens >= request.spec.minCachedTokens) this.#keep(key, TTL_MS[ttl], now);
        }
      },
    };
  }

  #keep(key: string, wantedTtlMs: number, now: number): void {
    const entry = this.#entries.get(key);
    const ttlMs = Math.max(wantedTtlMs, entry && entry.expiresAt > now ? entry.ttlMs : 0);
    this.#entries.set(key, { ttlMs, expiresAt: now + ttlMs });
  }

  #sweep(now: number): void {
    if (now - this.#sweptAt < TTL_MS["1h"]) return;
    this.#sweptAt = now;
    for (const [key, { expiresAt }] of this.#entries) if (expiresAt <= now) this.#entries.delete(key);
  }
}

/**
 * Hashes the prompt in one pass, and makes a cache key only at the positions that a breakpoint can look back
 * to.
 */
function keysInReach(prefixes: Prefix[], breakpoints: Prefix[]): (Prefix & { key: string })[] {
  const hash = createHash("sha256");
  const ahead = [...breakpoints];
  const reachable: (Prefix & { key: string })[] = [];
  for (const prefix of prefixes) {
    const [next] = ahead;
    if (!next) break;
    hash.update(prefix.text);
    if (next.position - prefix.position < LOOKBACK_POSITIONS) {
      reachable.push({ ...prefix, key: hash.copy().digest("base64") });
    }
    if (prefix === next) ahead.shift();
  }
  return reachable;
}
