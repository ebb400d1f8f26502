// The client's types reach the Worker's bindings in passing. Their real declarations clash with the DOM's.
type DurableObjectNamespace = unknown;
type D1Database = unknown;
type R2Bucket = unknown;
type Fetcher = unknown;
type ImagesBinding = unknown;
type RateLimit = unknown;
