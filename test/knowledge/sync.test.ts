import { execFile } from "node:child_process";
import { once } from "node:events";
import { rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join, resolve } from "node:path";
import { expect, it, onTestFinished } from "vitest";
import { createClient } from "../../src/client/index.ts";
import { syncArticles } from "../../src/kit/cli/knowledge.ts";
import { readFolder } from "../../src/kit/sync/folder.ts";
import { folderWith } from "../cli/folder.ts";
import { useDesk } from "../support/desk.ts";

const desk = useDesk({ agent: { knowledge: true } });
const FILES = {
  "returns.md": "# Returns\nThirty days.",
  "billing/cards & fees.html": "<h1>Cards</h1><p>Visa.",
  "old.md": "Gone soon.",
};
const stored = async () => (await desk.list("/v1/articles")).map(({ id }) => id);

async function sync(root: string, { agrees = false, dryRun = false, meanwhile = undefined } = {}) {
  const run = { said: [], asked: [], sent: [] };
  const watched = (url, init) => {
    if (init.method !== "GET")
      run.sent.push(`${init.method} ${decodeURIComponent(url.split(/\/articles\/|\?/)[1])}`);
    return fetch(url, init);
  };
  await syncArticles(
    createClient({ url: desk.url, token: desk.key, fetch: watched }),
    await readFolder(root),
    {
      say: (line) => run.said.push(line),
      async confirm(question) {
        run.asked.push(question);
        await meanwhile?.(question);
        return agrees;
      },
      dryRun,
    },
  );
  return run;
}

function runCommand(root: string, url: string, key: string) {
  return new Promise((done) => {
    const args = [resolve("src/kit/cli/main.ts"), "knowledge", "sync", ".", "--url", url];
    const options = { cwd: root, env: { ...process.env, CASEBOARD_KEY: key } };
    execFile(process.execPath, args, options, (error, stdout, stderr) =>
      done([error?.code ?? 0, stdout + stderr]),
    );
  });
}

it("sends only what has changed", async () => {
  const root = folderWith(FILES);
  expect((await sync(root)).said.slice(-2)).toEqual([
    "Sent 3 of 3.",
    "3 added, 0 changed, 0 unchanged, 0 deleted.",
  ]);
  writeFileSync(join(root, "old.md"), "\uFEFFGone soon.\r\n");
  expect((await sync(root)).sent).toEqual([]);
  writeFileSync(join(root, "returns.md"), "---\naudience: staff\n---\n# Returns\nThirty days.");
  expect((await sync(root, { dryRun: true })).sent).toEqual([]);
  expect((await sync(root)).sent).toEqual(["PUT returns"]);
});

it("asks before it deletes, and deletes neither a bad file's article nor one written by hand", async () => {
  const root = folderWith(FILES);
  await sync(root);
  await desk.ok("PUT", "/v1/articles/by-hand", { title: "By hand", body: "Mine." });
  rmSync(join(root, "old.md"));
  writeFileSync(join(root, "returns.md"), "---\ntitle: [\n---\nx");
  expect(await sync(root)).toMatchObject({ asked: ["Delete 1 article?"], sent: [] });
  expect(await sync(root, { agrees: true, dryRun: true })).toMatchObject({ asked: [], sent: [] });
  expect((await sync(root, { agrees: true })).sent).toEqual(["DELETE old"]);
  expect(await stored()).toEqual(["billing/cards & fees", "by-hand", "returns"]);
  await expect(sync(folderWith(), { agrees: true })).rejects.toThrow("holds no articles");
});

it("deletes an article that is declared a draft, and keeps one whose field only may hide it", async () => {
  const root = folderWith(FILES);
  await sync(root);
  writeFileSync(join(root, "returns.md"), "---\nroles: [buyer]\n---\n# Returns\nThirty days.");
  writeFileSync(join(root, "old.md"), "---\ndraft: true\n---\nGone soon.");
  const { said, sent } = await sync(root, { agrees: true });
  expect(said).toContainEqual(expect.stringMatching(/^Skipped returns.md: Its roles .* A stored copy stays/));
  expect([sent, await stored()]).toEqual([["DELETE old"], ["billing/cards & fees", "returns"]]);
});

it("asks before it replaces an edit made through the API", async () => {
  const root = folderWith(FILES);
  await sync(root);
  await desk.ok("PUT", "/v1/articles/returns", { title: "Returns", body: "Sixty days over Christmas." });
  expect(await sync(root)).toMatchObject({ asked: ["Replace 1 article?"], sent: [] });
  expect((await sync(root, { agrees: true })).sent).toEqual(["PUT returns"]);
});

it("neither replaces nor deletes an article that someone saves while it waits for an answer", async () => {
  const root = folderWith(FILES);
  await sync(root);
  const write = (id: string, body: string) => desk.ok("PUT", `/v1/articles/${id}`, { title: "Mine", body });
  await write("returns", "Sixty days.");
  rmSync(join(root, "old.md"));
  const meanwhile = (question) => write(question.startsWith("Delete") ? "old" : "returns", "Just written.");
  const { said } = await sync(root, { agrees: true, meanwhile });
  expect(said.at(-1)).toBe("0 added, 0 changed, 1 unchanged, 0 deleted, 1 left as stored, 1 not loaded.");
  for (const id of ["old", "returns"])
    expect((await desk.ok("GET", `/v1/articles/${id}`)).body).toBe("Just written.");
});

it("leaves no public copy of an article that has moved to the staff's folder", async () => {
  await sync(folderWith({ "goodwill.md": "Refund quietly." }));
  const moved = folderWith({ "staff/goodwill.md": "Refund quietly." });
  expect((await sync(moved)).asked).toEqual(["Delete 1 article?"]);
  expect(await desk.list("/v1/articles?audience=customer")).toEqual([]);
  expect(await stored()).toEqual(["goodwill", "staff/goodwill"]);
  expect((await sync(moved, { agrees: true })).sent).toEqual(["DELETE goodwill"]);
});

it("does not let a copied file replace the article whose id it still has", async () => {
  const files = { "returns.md": "---\nid: r\n---\nThirty days." };
  await sync(folderWith(files));
  const run = await sync(folderWith({ ...files, "exchanges.md": "---\nid: r\n---\nAny time." }));
  expect([run.sent, run.said[1]]).toEqual([[], expect.stringContaining("is also that of")]);
});

it("runs as a command, which names a bad file and agrees to nothing with no terminal", {
  timeout: 60_000,
}, async () => {
  const root = folderWith(FILES);
  await sync(root);
  rmSync(join(root, "old.md"));
  writeFileSync(join(root, "bad.md"), "---\naudience: some\n---\nx");
  writeFileSync(join(root, "new.md"), "New.");
  expect(await runCommand(root, desk.url, "wrong")).toEqual([1, expect.stringContaining("answered 401")]);
  expect(await runCommand(root, desk.url, desk.key)).toEqual([
    1,
    expect.stringMatching(/Could not load bad.md.*--yes.*1 added.*1 left as stored, 1 not loaded/s),
  ]);
  expect(await stored()).toEqual(["billing/cards & fees", "new", "old", "returns"]);
});

it("says how to start a desk when none answers", { timeout: 60_000 }, async () => {
  const server = createServer((request) => request.socket.destroy()).listen(0, "127.0.0.1");
  onTestFinished(() => void server.close());
  await once(server, "listening");
  const url = `http://127.0.0.1:${server.address().port}`;

  expect(await runCommand(folderWith(FILES), url, "any")).toEqual([
    1,
    expect.stringContaining(`Nothing answers at ${url}. Run \`npm start\` first`),
  ]);
});
