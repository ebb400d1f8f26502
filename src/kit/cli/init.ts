import { appendFileSync, existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { parseArgs } from "node:util";
import { type Merged, mergeManifest, parseManifest, printManifest } from "./manifest.ts";
import { scaffoldFor } from "./scaffold.ts";

const IGNORED = ["node_modules/", ".wrangler/", ".dev.vars", ".prod.vars", ".*.vars"];

/** `caseboard init`. It runs before a newer Node is linked, so it and its imports must work on Node 20. */
export async function init(args: string[]): Promise<void> {
  parseArgs({ args });
  console.log(initialise(process.cwd()));
}

/** Adds the project files that `root` lacks, and returns a report of what it did. */
export function initialise(root: string): string {
  const read = (path: string): string =>
    existsSync(join(root, path)) ? readFileSync(join(root, path), "utf8") : "";
  const { files, manifest } = scaffoldFor(root);
  const changes: string[] = [];
  const leftAlone: string[] = [];

  for (const { path, text, insteadOf } of files) {
    const target = join(root, path);
    if (existsSync(target)) {
      leftAlone.push(path);
      continue;
    }
    mkdirSync(dirname(target), { recursive: true });
    writeFileSync(target, text, { flag: "wx" });
    changes.push(`created ${path}`);
    if (insteadOf)
      leftAlone.push(
        `your own ${insteadOf.replace("wrangler.toml", "wrangler config")}: Caseboard's is ${path}`,
      );
  }

  const gitignore = read(".gitignore");
  const lines = gitignore.split("\n").map((line) => line.trim().replace(/\/$/, ""));
  const unlisted = IGNORED.filter((pattern) => !lines.includes(pattern.replace(/\/$/, "")));
  if (unlisted.length > 0) {
    const newline = gitignore.includes("\r\n") ? "\r\n" : "\n";
    const start = /[^\n]$/.test(gitignore) ? newline : "";
    appendFileSync(join(root, ".gitignore"), start + unlisted.join(newline) + newline);
    changes.push(`added to .gitignore: ${unlisted.join(" ")}`);
  }

  const before = read("package.json");
  const merged = mergeManifest(parseManifest(before), manifest);
  if (merged.added.length > 0) {
    writeFileSync(join(root, "package.json"), printManifest(merged.manifest, before));
    changes.push(
      `added to package.json: ${[...new Set(merged.added.map((key) => key.split(".")[0]))].join(", ")}`,
    );
  }
  for (const { key, wanted } of merged.kept)
    leftAlone.push(`${key} in package.json, in place of ${JSON.stringify(wanted)}`);

  return [
    changes.length > 0 ? section("Changed", changes) : "Nothing to change.",
    ...(leftAlone.length > 0 ? [section("Left alone", leftAlone)] : []),
    section("Next", nextSteps(merged)),
  ].join("\n\n");
}

function nextSteps({ kept }: Merged): string[] {
  const run = (script: string): string => {
    const taken = kept.find(({ key }) => key === `scripts.${script}`);
    return (taken ? `npx ${taken.wanted}` : `npm ${script}`).padEnd(20);
  };
  return ["npm install", `${run("start")}answers a customer, with no key`, `${run("test")}runs the tests`];
}

function section(title: string, lines: string[]): string {
  return [`${title}:`, ...lines].join("\n  ");
}
