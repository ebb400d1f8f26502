import { build } from "esbuild";
import { convertV4MiniflareOptions, Miniflare } from "miniflare";
import { expect, it, onTestFinished } from "vitest";

const WORKER = `
  import { DurableObject } from "cloudflare:workers";
  import { pointerTo } from "../../src/results/preview/pointer.ts";
  import { readResult } from "../../src/results/read/read.ts";
import { blobSource } from "../../src/results/read/source.ts";
  import { recall } from "../../src/results/recall/recall.ts";

  export class Case extends DurableObject {
    async fetch(request) {
      const text = await request.text();
      const { size } = await this.env.BUCKET.put("r1", text);
      const document = { seq: 1, ref: "r1", label: "get_order", source: blobSource(this.env.BUCKET, "r1", size) };
      const archive = { after: (seq) => (seq < 1 ? [document] : []), find: () => document };
      const sql = {
        all: (query, ...values) => this.ctx.storage.sql.exec(query, ...values).toArray(),
        transaction: (work) => this.ctx.storage.transactionSync(work),
      };
      const read = (request) => readResult(document.source, request, 300).then(JSON.parse);
      const pages = [await read({})];
      while (pages.at(-1).next_cursor) pages.push(await read({ cursor: pages.at(-1).next_cursor }));
      return Response.json({
        pointer: pointerTo("r1", text),
        joined: pages.map((page) => page.content).join(""),
        atEnd: await read({ cursor: String(size) }),
        search: (await read({ search: "c-118" })).content,
        query: (await read({ query: "[-1].id" })).content,
        recall: JSON.parse(await recall(sql, archive, "посылки C-118")),
        missing: await readResult(blobSource(this.env.BUCKET, "gone", 9), {}, 300).catch(String),
      });
    }
  }
  export default { fetch: (request, env) => env.CASE.getByName("a").fetch(request) };
`;

it("reads from R2 and recalls through FTS5 in a real Durable Object", async () => {
  const { outputFiles } = await build({
    stdin: { contents: WORKER, resolveDir: import.meta.dirname },
    bundle: true,
    format: "esm",
    external: ["cloudflare:workers"],
    write: false,
  });
  const miniflare = new Miniflare(
    convertV4MiniflareOptions({
      modules: true,
      script: outputFiles[0]?.text ?? "",
      compatibilityDate: "2026-12-01",
      durableObjects: { CASE: { className: "Case", useSQLite: true } },
      r2Buckets: ["BUCKET"],
      cf: false,
    }),
  );
  onTestFinished(() => miniflare.dispose());

  const odd = '{"id":9007199254740993,"note":"посылка C-118"}';
  const body = `[${'{"id":1,"note":"всё цело 📦"},'.repeat(150)}${odd}]`;
  const response = await miniflare.dispatchFetch("http://localhost/", { method: "POST", body });
  expect(await response.json()).toMatchObject({
    pointer: expect.stringContaining("9007199254740993"),
    joined: body,
    atEnd: { content: "", next_cursor: null },
    search: '[150]: {"id":9007199254740993,"note":"посылка C-118"}',
    query: '"9007199254740993"',
    recall: { matches: [{ ref: "r1", snippet: expect.stringContaining("посылка C-118") }] },
    missing: expect.stringContaining("no longer stored"),
  });
});
