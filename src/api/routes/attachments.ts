import { z } from "@hono/zod-openapi";
import type { Context } from "hono";
import { caseById } from "../../case/api.ts";
import { digestOf } from "../../case/files/digest.ts";
import { Rejection } from "../../core/errors.ts";
import { sha256 } from "../../core/json.ts";
import { MAX_NAME_CHARS, MAX_UPLOAD_BYTES } from "../../core/limits.ts";
import { clip } from "../../core/text.ts";
import { caseToWriteIn } from "../../services/chats.ts";
import { maskCards } from "../../text/cards/mask.ts";
import { isPerson } from "../auth.ts";
import { presentAttachment } from "../present.ts";
import { route } from "../route.ts";
import * as shapes from "../shapes.ts";

const MULTIPART_OVERHEAD_BYTES = 16_000;
const binary = z.string().openapi({ format: "binary" });

async function uploaded(c: Context): Promise<{ name?: string; bytes: Uint8Array }> {
  if (!/^multipart\/form-data/i.test(c.req.header("Content-Type") ?? "")) {
    return { bytes: new Uint8Array(await c.req.arrayBuffer()) };
  }
  const form = await c.req.formData().catch(() => {
    throw new Rejection(400, "The body is not valid multipart/form-data.", "body");
  });
  const [file, ...others] = [...form.values()].filter((part) => typeof part !== "string");
  if (!file || others.length > 0) throw new Rejection(422, "Send exactly one file in a request.", "file");
  return { name: file.name, bytes: new Uint8Array(await file.arrayBuffer()) };
}

/** Encodes a file's name by RFC 8187, so that no name can break out of the header. */
function disposition(name: string): string {
  const escaped = encodeURIComponent(name).replace(
    /['()*]/g,
    (mark) => `%${mark.charCodeAt(0).toString(16)}`,
  );
  return `attachment; filename*=UTF-8''${escaped}`;
}

export const attachmentRoutes = [
  route({
    method: "post",
    path: "/v1/cases/{id}/attachments",
    access: "case",
    summary: "Upload a photo, a PDF or a text file",
    description:
      "JPEG, PNG, GIF, WebP, PDF, text or CSV, and HEIC with the Images binding. The agent sees it once a message names its `ref` in `attachments`.",
    query: z.object({ name: z.string().optional().openapi({ description: "The file's name." }) }),
    upload: {
      maxBytes: MAX_UPLOAD_BYTES + MULTIPART_OVERHEAD_BYTES,
      content: {
        "multipart/form-data": { schema: z.object({ file: binary }) },
        "application/octet-stream": { schema: binary },
      },
    },
    status: 201,
    returns: shapes.attachment,
    async handle({ c, env, runtime, caller, params, query, once }) {
      const { name: given, bytes } = await uploaded(c);
      const name = clip(
        maskCards(query.name || given || "attachment", runtime.agent().notCards),
        MAX_NAME_CHARS,
      );
      // The fingerprint covers only the file, because the body's multipart boundary changes on a retry.
      const repeat = once && { key: once.key, fingerprint: `${await digestOf(bytes)} ${await sha256(name)}` };
      const caseId = isPerson(caller) ? params.id : await caseToWriteIn(env, params.id, repeat);
      return presentAttachment(
        await caseById(env, caseId).attach({
          name,
          bytes,
          byStaff: isPerson(caller),
          once: repeat,
        }),
      );
    },
  }),
  route({
    method: "get",
    path: "/v1/cases/{id}/attachments/{ref}",
    access: "case",
    summary: "Download an attachment",
    responses: { 200: { description: "The file", content: { "*/*": { schema: binary } } } },
    async handle({ c, env, caller, params }) {
      const { key, name, mediaType } = await caseById(env, params.id).attachment(
        params.ref,
        caller.role === "customer" ? "customer" : "staff",
      );
      const file = await env.BLOBS.get(key);
      if (!file) throw new Rejection(410, `Attachment ${params.ref} is no longer stored.`);
      return c.body(file.body, 200, {
        "Content-Type": mediaType.startsWith("text/") ? `${mediaType}; charset=utf-8` : mediaType,
        "Content-Disposition": disposition(name),
        // The console shares this origin, and a PDF can carry a script.
        "Content-Security-Policy": "default-src 'none'; sandbox",
      });
    },
  }),
];
