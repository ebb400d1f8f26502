// Plays wrangler against account.json in the current folder, and refuses what Cloudflare would refuse.
// Its messages are wrangler's own, as far as the CLI reads them.
import { readFileSync, writeFileSync } from "node:fs";
import { parseArgs } from "node:util";

const args = process.argv.slice(2);
const { values, positionals } = parseArgs({ args, strict: false });
const account = JSON.parse(readFileSync("account.json", "utf8"));
const config = readFileSync(String(values.config), "utf8");
// An environment inherits the name, with its own after it, and no binding.
const section = values.env ? (config.split(`[env.${values.env}]`)[1] ?? "") : config;
const setting = (key: string, text = section) => text.match(new RegExp(`^${key} = "(.*)"`, "m"))?.[1];
const name = setting("name", config) + (values.env ? `-${values.env}` : "");
const command = positionals.join(" ");

function fail(message: string): never {
  console.error(`✘ [ERROR] ${message}`);
  process.exit(1);
}

function change(what: string) {
  account.changes.push(what);
  writeFileSync("account.json", JSON.stringify(account));
}

if (account.failing && args.join(" ").includes(account.failing)) fail("It broke.");
if (values["dry-run"]) process.exit();
if (account.signedOut)
  fail("In a non-interactive environment, it's necessary to set a CLOUDFLARE_API_TOKEN.");

if (command === "secret list") {
  if (!account.workers[name]) fail(`Worker "${name}" not found.`);
  console.log(
    JSON.stringify(
      Object.keys(account.workers[name]).map((name) => ({ name })),
      null,
      2,
    ),
  );
} else if (command === "d1 list") {
  console.log("Proxy environment variables detected.");
  console.log(
    JSON.stringify(
      account.databases.map((name) => ({ name })),
      null,
      2,
    ),
  );
} else if (command === "d1 info DB") {
  console.log(JSON.stringify({ running_in_region: account.region }));
} else if (command.startsWith("d1 create ")) {
  if (account.databases.includes(positionals[2])) fail("A database with that name already exists");
  account.databases.push(positionals[2]);
  change(`created ${positionals[2]} in ${values.jurisdiction ?? values.location}`);
} else if (command === "d1 migrations apply DB" && values.remote) {
  if (!account.databases.includes(setting("database_name"))) fail("Couldn't find a D1 DB.");
  change("migrated");
} else if (command === "deploy") {
  const service = setting("service");
  if (service && !account.workers[service]) fail(`Could not resolve the service ${service}.`);
  const file = values["secrets-file"];
  account.workers[name] = {
    ...account.workers[name],
    ...(file && JSON.parse(readFileSync(String(file), "utf8"))),
  };
  const targets = [...(account.url ? [account.url] : []), "schedule: */5 * * * *"];
  writeFileSync(
    String(process.env.WRANGLER_OUTPUT_FILE_PATH),
    `${JSON.stringify({ type: "deploy", targets })}\n`,
  );
  change(`deployed ${name}`);
} else fail(`Unknown command: ${command}`);
