import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, it } from "vitest";
import { initialise } from "../../src/kit/cli/init.ts";
import { specFor } from "../../src/kit/cli/installed.ts";
import { nameFor } from "../../src/kit/cli/scaffold.ts";
import { filesIn, folderWith } from "./folder.ts";

const GIT_URL = "git+https://git.example/caseboard.git#v1";
const manifestOf = (root: string) => JSON.parse(readFileSync(join(root, "package.json"), "utf8"));

it("makes a project where the package has just been installed, and changes nothing the second time", () => {
  const root = folderWith({ "package.json": JSON.stringify({ dependencies: { caseboard: GIT_URL } }) });
  initialise(root);
  const { dependencies, devDependencies, ...manifest } = manifestOf(root);
  const { caseboard, ...others } = { ...dependencies, ...devDependencies };
  expect(caseboard).toBe(GIT_URL);
  for (const version of Object.values(others)) expect(version).toMatch(/^\d+\.\d+\.\d+$/);
  expect(manifest).toMatchObject({ name: "my-shop", type: "module", scripts: { start: "caseboard dev" } });

  const files = filesIn(root);
  expect(files["wrangler.toml"]).toContain('service = "my-shop-subagent"');
  expect(files["wrangler.subagent.toml"]).toContain('name = "my-shop-subagent"');
  expect(initialise(root)).toContain("Nothing to change");
  expect(filesIn(root)).toEqual(files);
});

it("adds sample articles, but never takes a folder of that name for a help centre", () => {
  const dependencies = JSON.stringify({ dependencies: { caseboard: GIT_URL } });
  const [fresh, blog] = [{}, { "articles/post.md": "A draft of mine." }].map((files) =>
    folderWith({ "package.json": dependencies, ...files }),
  );
  for (const root of [fresh, blog]) initialise(root);
  expect([fresh, blog].map((root) => manifestOf(root).caseboard.articles)).toEqual(["articles", undefined]);
  expect([fresh, blog].map((root) => "articles/returns.md" in filesIn(root))).toEqual([true, false]);
});

it("gives a project every binding and trigger that Northwind has, but for its shop and its mail", () => {
  const shape = (path: string) =>
    readFileSync(path, "utf8").match(/^(\[.*|(binding|compatibility_date|crons) = .*)$/gm);
  const shop = /\[\[services\]\]\nbinding = "SHOP"\n/;
  expect(shape("templates/wrangler.toml").join("\n")).toBe(
    shape("wrangler.toml").join("\n").replace(shop, "").replace("[[send_email]]\n", ""),
  );
});

it("moves in beside another Worker, and touches nothing of it", () => {
  const theirs = {
    name: "storefront",
    scripts: { start: "node server.js", prepare: "husky" },
    devDependencies: { zod: "^4.7.0", caseboard: GIT_URL },
  };
  const own = {
    "wrangler.jsonc": '{ "name": "my-shop" }',
    "tsconfig.json": "{}",
    "src/agent.ts": "export const userAgent = 1;",
    "src/worker.ts": "export default {};",
  };
  const root = folderWith({
    ...own,
    ".gitignore": "node_modules\r\nbuild",
    "package.json": `\uFEFF${JSON.stringify(theirs, null, "\t").replaceAll("\n", "\r\n")}`,
  });
  const said = initialise(root);
  const files = filesIn(root);
  expect(files).toMatchObject(own);
  expect(files[".gitignore"]).toBe(
    "node_modules\r\nbuild\r\n.wrangler/\r\n.dev.vars\r\n.prod.vars\r\n.*.vars\r\n",
  );
  expect(files["package.json"]).toContain('\r\n\t"name"');

  const manifest = manifestOf(root);
  expect(manifest).toMatchObject(theirs);
  expect(Object.keys(manifest)).not.toContain("type");
  expect(Object.keys(manifest)).not.toContain("dependencies");
  expect(manifest.scripts).toMatchObject({
    postprepare: "caseboard link-node",
    typecheck: "tsc -p tsconfig.caseboard.json",
  });
  expect(manifest.caseboard.configs[0]).toBe("wrangler.caseboard.toml");
  expect(files["wrangler.caseboard.toml"]).toContain(
    'name = "my-shop-support"\nmain = "src/worker.caseboard.ts"',
  );
  expect(files["src/worker.caseboard.ts"]).toContain('"./agent.caseboard.ts"');
  expect(said).toMatch(/Left alone:.*your own src\/agent.ts.*scripts.start.*npx caseboard dev/s);

  initialise(root);
  expect(filesIn(root)).toEqual(files);
});

it("serves an agent that is already there, and writes no story about tools that it lacks", () => {
  const agent = 'import { defineAgent } from "caseboard";';
  const root = folderWith({ "src/agent.ts": agent });
  expect(initialise(root)).toMatch(/Left alone:\n {2}src\/agent.ts/);
  const files = filesIn(root);
  expect(files["src/agent.ts"]).toBe(agent);
  expect(files["src/worker.ts"]).toContain('"./agent.ts"');
  expect(Object.keys(files)).not.toContain("test/refund.test.ts");
});

it("replaces the test script that `npm init` leaves, and keeps its module type", () => {
  const scripts = { test: 'echo "Error: no test specified" && exit 1' };
  const root = folderWith({ "package.json": JSON.stringify({ type: "commonjs", scripts }) });
  initialise(root);
  expect(manifestOf(root)).toMatchObject({ type: "commonjs", scripts: { test: "vitest run" } });
});

it.each(["{ oops", "[]", '{ "scripts": "none" }'])("writes nothing when package.json is %s", (text) => {
  const root = folderWith({ "package.json": text });
  expect(() => initialise(root)).toThrow(/^package.json: /);
  expect(filesIn(root)).toEqual({ "package.json": text });
});

it("depends on what npx was given, and never on the registry", () => {
  const specUnder = (dependencies: object) => {
    const home = folderWith({ "cache/npx/package.json": JSON.stringify({ dependencies }) });
    return specFor(join(home, "shop"), join(home, "cache/npx/node_modules/caseboard"));
  };
  expect(specUnder({ caseboard: "file:../../My Files/caseboard.tgz" })).toBe(
    "file:../My Files/caseboard.tgz",
  );
  expect(specUnder({ caseboard: GIT_URL })).toBe(GIT_URL);
  expect(() => specUnder({})).toThrow("npm install <tarball or git URL>");
});

it.each([
  ["  My Shop_2 (new) ", "my-shop-2-new"],
  ["Café Übel", "cafe-ubel"],
  ["поддержка", "support-agent"],
  [`${"a".repeat(45)} and more`, "a".repeat(45)],
])("names the Workers in %s", (folder, name) => {
  expect(nameFor(folder)).toBe(name);
});
