#!/usr/bin/env node
import { messageOf } from "../../core/text.ts";
import { init } from "./init.ts";
import { linkNode, requireNewNode } from "./node.ts";

const USAGE = `Usage: caseboard <command>

  init                           Make the current folder a project. It overwrites nothing.
  dev [--port N] [--state DIR] [--no-articles]
                                 Run the Workers on this machine. By default on port 8787,
                                 with their data in .wrangler/state and the project's articles.
                                 While only one runs, the commands below need no --url.
  deploy [--env NAME] [--secrets-file FILE] [--url URL] [--dry-run]
                                 Deploy the Workers to Cloudflare, migrate D1, and run doctor.
                                 --env picks one of wrangler's environments, such as staging.
                                 A dry run builds and prints the steps, with no account.
  doctor [--url URL] [--env NAME]
                                 Try a running desk's models, bindings, migrations and
                                 channels, and say what to do about each problem.
  knowledge sync DIR|SITE [--url URL] [--base-url URL] [--yes] [--dry-run]
                                 Load a folder of Markdown or HTML articles, or the pages
                                 under a site's address, into a running desk. It sends only
                                 changes, and asks before it deletes.
  backup DIR [--url URL]         Save a running desk's cases, files, rules, articles, people and
                                 settings. It fetches only what has changed.
  restore DIR [--url URL]        Fill an empty deployment from a backup.
  repair [--url URL]             Rebuild D1, after it was put back to an earlier time or lost.
  eval [PATH…] [--runs N] [--only NAME] [--save] [--baseline FILE] [--run-writes]
       [--model NAME] [--effort LEVEL]
                                 Play each scenario N times (3), with its writes recorded and
                                 not run. It fails if one passes less often than in the baseline.
                                 --model and --effort try another setting against the baseline.
  replay PATH…                   Ask the agent each turn of these exported cases again, with
                                 the recorded tool results. It fails if a turn differs.
                                 Both take --parallel N (4) and a cap, --dollars N (5).
  scenario CASE [FILE]           Turn an exported case into a scenario.
  link-node                      On a Node too old for wrangler, link a newer one into
                                 node_modules/.bin. A project's prepare script runs it.`;

type Command = (args: string[]) => Promise<void>;

/** Checks Node's version before importing a command, because an old Node may fail on the import itself. */
function onNewNode(load: () => Promise<Command>): Command {
  return async (args) => {
    requireNewNode();
    await (await load())(args);
  };
}

const commands = new Map<string, Command>([
  ["init", init],
  ["dev", onNewNode(async () => (await import("./dev.ts")).dev)],
  ["deploy", onNewNode(async () => (await import("./deploy.ts")).deploy)],
  ["doctor", onNewNode(async () => (await import("./doctor.ts")).doctor)],
  ["knowledge", onNewNode(async () => (await import("./knowledge.ts")).knowledge)],
  ["backup", onNewNode(async () => (await import("./backup.ts")).backup)],
  ["restore", onNewNode(async () => (await import("./backup.ts")).restore)],
  ["repair", onNewNode(async () => (await import("./backup.ts")).repair)],
  ["eval", onNewNode(async () => (await import("./eval.ts")).evaluate)],
  ["replay", onNewNode(async () => (await import("./replay.ts")).replay)],
  ["scenario", onNewNode(async () => (await import("./replay.ts")).scenario)],
  ["link-node", linkNode],
]);

const [name = "--help", ...args] = process.argv.slice(2);
const command = commands.get(name);
if ([name, ...args].some((arg) => arg === "--help" || arg === "-h")) {
  console.log(USAGE);
} else if (command) {
  await command(args).catch((error) => {
    console.error(`caseboard ${name}: ${messageOf(error)}`);
    process.exitCode = 1;
  });
} else {
  console.error(`caseboard: There is no command called ${name}.\n\n${USAGE}`);
  process.exitCode = 1;
}
