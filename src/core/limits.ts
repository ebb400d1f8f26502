// Bounds that an agent cannot change. Those it can are in agent.ts.

export const MINUTE_MS = 60_000;
export const HOUR_MS = 60 * MINUTE_MS;
export const DAY_MS = 24 * HOUR_MS;

/** The number of the UTC day, by which daily spending is counted. */
export const dayOf = (at: number): number => Math.floor(at / DAY_MS);

export const MAX_UPDATE_BYTES = 100_000;
export const MAX_MESSAGE_BYTES = 1_000_000;
export const MAX_ATTACHMENT_BYTES = 5_000_000;
/** Of a file as it arrives. Only a photo can be shrunk from here to the limit above. */
export const MAX_UPLOAD_BYTES = 20_000_000;
export const MAX_ATTACHMENTS_PER_MESSAGE = 30;
export const MAX_ATTACHMENTS = 200;
/** Of a name or an id, however it arrives. */
export const MAX_NAME_CHARS = 256;
export const MAX_RULE_CHARS = 2_000;
export const MAX_NOTE_CHARS = 2_000;
export const MAX_COMMENT_CHARS = 2_000;
export const MAX_NOTES = 100;
export const MAX_PENDING_APPROVALS = 20;

/** Media travels as base64 in every request, and an isolate holds a few copies of each request. */
export const WINDOW_MEDIA_BYTES = 8_000_000;
/** Above twenty images the API lowers its limit on their dimensions. */
export const WINDOW_MEDIA_COUNT = 20;

/** For this long after a write is done, the same write needs approval. */
export const REPEAT_MS = DAY_MS;
/** The longest stretch that a rule's total can cover, and so how long a finished write's claim is kept. */
export const MAX_TOTAL_HOURS = 31 * 24;
/** For the shop's standing rules together, and again for one customer's. Every request carries them. */
export const MAX_RULES_TOKENS = 30_000;
export const CACHE_TTL_MS = 5 * MINUTE_MS;
