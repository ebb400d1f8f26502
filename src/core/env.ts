/** The bindings and settings that the runtime reads. Tools see these and the project's own. */
export interface Env {
  CASES: DurableObjectNamespace;
  DB: D1Database;
  BLOBS: R2Bucket;
  SUBAGENT: Fetcher;
  /** The console and the API reference. */
  ASSETS?: Fetcher;
  /** Shrinks large photos, and converts HEIC. */
  IMAGES?: ImagesBinding;
  RATE_LIMIT?: RateLimit;
  CASEBOARD_KEY?: string;
  ANTHROPIC_API_KEY?: string;
  ANTHROPIC_BASE_URL?: string;
  /** The workspace to work in, for a key that belongs to the whole organisation. */
  ANTHROPIC_WORKSPACE_ID?: string;
  WEBHOOK_SECRET?: string;
  WEBHOOK_URL?: string;
  /** Where Cloudflare should create new cases, such as "weur". */
  CASE_LOCATION?: string;
  /** The jurisdiction that new cases must stay in, and after it any that older cases were created in. */
  CASE_JURISDICTION?: string;
  /** Only `caseboard eval` and `caseboard replay` set it. It is where they direct a rehearsal's tools. */
  CASEBOARD_REHEARSAL_URL?: string;
  /** Only `caseboard eval --model` and `--effort` set these. They take the place of the agent's own, in rehearsals alone. */
  CASEBOARD_REHEARSAL_MODEL?: string;
  CASEBOARD_REHEARSAL_EFFORT?: string;
  /** Only `startDesk` sets it. It lets a test move the clock. */
  CASEBOARD_TEST_KEY?: string;
}
