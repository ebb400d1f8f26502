// A newcomer's first five minutes, with what is committed at HEAD, outside the checkout and on the host's Node.
import assert from "node:assert/strict";
import {
  copyFileSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { parseArgs } from "node:util";
import { commandsRun, samplesCompile, sampleTestsPass } from "./manual.ts";
import { run, whileServing } from "./shell.ts";

const CHECKOUT = resolve(import.meta.dirname, "../..");
const flag = { type: "boolean" } as const;
const { npx, keep } = parseArgs({ options: { npx: flag, keep: flag } }).values;
const work = mkdtempSync(join(tmpdir(), "caseboard-package-"));

function pack(): string {
  const clone = join(work, "clone");
  run(work, "git", "clone", "--quiet", CHECKOUT, clone);
  run(clone, "npm", "ci");
  const tarball = run(clone, "npm", "pack", "--pack-destination", work).trim().split("\n").at(-1);
  // Nothing may lean on the clone.
  rmSync(clone, { recursive: true });
  return join(work, String(tarball));
}

/** npm builds the package itself when it is given a git URL. If that gives the same files, all else holds for it too. */
function installsTheSameFromGit(installed: string): void {
  const other = join(work, "from-git");
  mkdirSync(other);
  const head = run(CHECKOUT, "git", "rev-parse", "HEAD").trim();
  run(other, "npm", "install", `git+${pathToFileURL(CHECKOUT)}#${head}`);
  run(work, "diff", "--recursive", "--brief", installed, join(other, "node_modules/caseboard"));
}

async function answersACustomer(project: string, welcome: string): Promise<void> {
  const commands = welcome.split("Open a case")[1]?.match(/^ {2}.*$/gm) ?? [];
  const script = join(work, "printed-commands.sh");
  writeFileSync(script, commands.join("\n"));
  const { status, reply } = JSON.parse(run(project, "sh", script));
  assert.equal(status, "waiting");
  assert.match(reply, /scripted reply/);

  const url = welcome.match(/running at (\S+)/)?.[1];
  assert.equal((await fetch(`${url}/health`)).status, 200);
  for (const path of ["/console", "/docs"]) {
    const page = await fetch(url + path);
    assert.equal(page.status, 200, path);
    const links = [...(await page.text()).matchAll(/(?:src|href)="([^":]+\.(?:js|css))"/g)];
    assert.ok(links.length > 0, `${path} loads no script`);
    for (const [, link = ""] of links) assert.equal((await fetch(new URL(link, page.url))).status, 200, link);
    console.log(`          ${path} and the ${links.length} files that it loads`);
  }
}

/** A frontend has the DOM's types and neither the Workers' nor Node's, and may well check its libraries. */
function checksInABrowserProject(project: string): void {
  const compilerOptions = {
    lib: ["es2022", "dom"],
    module: "preserve",
    types: [],
    strict: true,
    noEmit: true,
  };
  const frontend =
    'export { createClient } from "caseboard/client"; export { useCase } from "caseboard/react";';
  writeFileSync(join(project, "frontend.ts"), frontend);
  writeFileSync(join(project, "frontend.json"), JSON.stringify({ compilerOptions, files: ["frontend.ts"] }));
  run(project, "npm", "run", "typecheck", "--", "-p", "frontend.json");
}

try {
  console.log(`The host's Node is ${run(work, "node", "--version").trim()}.`);
  const spec = pack();
  const project = join(work, "My Shop's Agent");
  mkdirSync(project);
  if (npx) run(project, "npx", "--yes", "--package", spec, "caseboard", "init");
  else {
    run(project, "npm", "install", spec);
    run(project, "npx", "--no", "caseboard", "init");
  }
  run(project, "npm", "install");
  assert.match(run(project, "npx", "--no", "caseboard", "init"), /Nothing to change/);

  const installed = join(project, "node_modules/caseboard");
  assert.deepEqual(readdirSync(join(installed, "dist/assets")).sort(), [
    "_headers",
    "console",
    "docs",
    "widget",
    "widget.js",
  ]);
  assert.ok(existsSync(join(installed, "CHANGELOG.md")), "The steps to upgrade are not in the package");
  assert.ok(!existsSync(join(installed, "node_modules/zod")), "Caseboard has a zod of its own");
  installsTheSameFromGit(installed);

  copyFileSync(join(import.meta.dirname, "consumer.ts"), join(project, "src/consumer.ts"));
  run(project, "npm", "run", "typecheck");
  checksInABrowserProject(project);
  run(project, "node", "--input-type=module", "--eval", 'import { createClient } from "caseboard/client"');
  assert.ok(!existsSync(join(project, "node_modules/react")), "React came with Caseboard");
  run(project, "npm", "install", "react");
  run(project, "node", "--input-type=module", "--eval", 'import { useCase } from "caseboard/react"');
  run(project, "npm", "test");
  await whileServing(project, async (welcome) => {
    await answersACustomer(project, welcome);
    commandsRun(project, welcome);
  });
  assert.match(run(project, "npm", "run", "deploy", "--", "--dry-run"), /D1 database my-shop-s-agent/);
  samplesCompile(project);
  sampleTestsPass(project);
  console.log("Passed.");
} finally {
  if (keep) console.log(`Kept ${work}`);
  else rmSync(work, { recursive: true, force: true });
}
