import { HOUR_MS, MINUTE_MS } from "../core/limits.ts";

/** This fits the longest message even when the sender's JSON escapes every character outside ASCII. */
export const MAX_JSON_BYTES = 4_000_000;
export const MAX_DRAINED_BYTES = 32_000_000;
export const MAX_JSON_DEPTH = 32;
export const MAX_SUBJECT_CHARS = 1_000;
export const MAX_REPORTED_ISSUES = 20;

export const MAX_WAIT_SECONDS = 300;
export const COMPACT_WAIT_SECONDS = 60;

export const CUSTOMER_TOKEN_MS = HOUR_MS;
export const SUPERVISOR_TOKEN_MS = 8 * HOUR_MS;
export const MAX_TOKEN_MS = 24 * HOUR_MS;

/** The longer of the two periods that a rate-limit binding can have. */
export const RETRY_AFTER_SECONDS = 60;

export const HEARTBEAT_MS = 15_000;
/**
 * A stream runs in one invocation, which has limited CPU time and subrequests. It ends before they run out, and
 * its reader reconnects.
 */
export const MAX_STREAM_MS = 30 * MINUTE_MS;
export const MAX_STREAM_READS = 900;
export const MAX_QUEUED_SIGNALS = 1_000;
/** More than this is a whole message, which is redacted by its ref. */
export const MAX_REDACTED_CHARS = 10_000;
