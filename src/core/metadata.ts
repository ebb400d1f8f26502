import { z } from "zod";
import { byteLength } from "./text.ts";

const MAX_METADATA_BYTES = 16_000;

/** A case's `metadata`, however it arrives. */
export const metadata = z
  .record(z.string(), z.unknown())
  .refine(
    (value) => byteLength(JSON.stringify(value)) <= MAX_METADATA_BYTES,
    `At most ${MAX_METADATA_BYTES} bytes`,
  );
