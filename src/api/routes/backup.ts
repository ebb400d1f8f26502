// What `caseboard repair`, `backup` and `restore` ask of a desk.
import { z } from "@hono/zod-openapi";
import { Rejection } from "../../core/errors.ts";
import {
  beginRestore,
  endRestore,
  listFiles,
  listObjects,
  objectNamed,
  restoreFile,
  restoreObject,
} from "../../services/backup.ts";
import { repairSome } from "../../services/repair.ts";
import { keeperOf } from "../../store/database.ts";
import { pageOf } from "../paging.ts";
import { route } from "../route.ts";

const BYTES = { "application/octet-stream": { schema: { type: "string", format: "binary" } } } as const;
/** The most that Cloudflare takes in one request. */
const upload = { maxBytes: 100_000_000, content: BYTES };
const paged = z.object({ cursor: z.string().optional() });
const file = z.object({ name: z.string().startsWith("cases/") });
const parts = pageOf(z.object({ name: z.string(), version: z.string() }));
const nothing = z.object({});

export const backupRoutes = [
  route({
    method: "post",
    path: "/v1/repair",
    access: "service",
    summary: "Rebuild the next part of D1",
    description:
      "`caseboard repair` sends this until `isDone`. With `begins`, it rebuilds a D1 that is not known to be behind.",
    body: z.object({ begins: z.boolean().optional() }),
    example: { begins: true },
    returns: z.object({ cases: z.int(), isDone: z.boolean() }),
    async handle({ env, body }) {
      if (body.begins) await keeperOf(env).beginRepair();
      return repairSome(env);
    },
  }),
  route({
    method: "get",
    path: "/v1/backup",
    access: "service",
    summary: "Say which desk this is, before a backup",
    returns: z.object({ deskId: z.string() }),
    async handle({ env }) {
      const { deskId, behind } = await keeperOf(env).standing();
      if (behind?.restoring) throw new Rejection(409, "This desk is being restored.");
      return { deskId };
    },
  }),
  route({
    method: "get",
    path: "/v1/backup/objects",
    access: "service",
    summary: "List the cases, then the help centre and what the cases share, each with its version",
    query: paged,
    returns: parts,
    handle: ({ env, query }) => listObjects(env, query.cursor),
  }),
  route({
    method: "get",
    path: "/v1/backup/objects/{name}",
    access: "service",
    summary: "Read a page of all that one of those stores",
    query: paged,
    returns: z.object({ next: z.string().optional() }),
    handle: ({ env, params, query }) => objectNamed(env, params.name).dump(query.cursor),
  }),
  route({
    method: "get",
    path: "/v1/backup/files",
    access: "service",
    summary: "List the cases' files and large results, each with its version",
    query: paged,
    returns: parts,
    handle: ({ env, query }) => listFiles(env, query.cursor),
  }),
  route({
    method: "get",
    path: "/v1/backup/file",
    access: "service",
    summary: "Read one of those files",
    query: file,
    responses: { 200: { description: "Its bytes", content: BYTES } },
    async handle({ c, env, query }) {
      const found = await env.BLOBS.get(query.name);
      if (!found) throw new Rejection(404, "There is no such file.");
      return c.body(found.body, 200, { "Content-Type": "application/octet-stream" });
    },
  }),
  route({
    method: "put",
    path: "/v1/restore",
    access: "service",
    summary: "Begin to fill an empty desk from the backup of that time, or with null, finish",
    description: "D1 is behind from the beginning until a repair after the finish.",
    body: z.object({ backupAt: z.int().nullable() }),
    example: { backupAt: 1_798_761_600_000 },
    returns: nothing,
    async handle({ env, body: { backupAt } }) {
      await (backupAt === null ? endRestore(env) : beginRestore(env, backupAt));
      return {};
    },
  }),
  route({
    method: "put",
    path: "/v1/restore/objects/{name}",
    access: "service",
    summary: "Store a page that a backup read",
    upload,
    returns: nothing,
    async handle({ c, env, params }) {
      await restoreObject(env, params.name, await c.req.text());
      return {};
    },
  }),
  route({
    method: "put",
    path: "/v1/restore/file",
    access: "service",
    summary: "Store a file that a backup read",
    query: file,
    upload,
    returns: nothing,
    async handle({ c, env, query }) {
      await restoreFile(env, query.name, await c.req.arrayBuffer());
      return {};
    },
  }),
];
