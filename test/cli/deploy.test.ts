import { readFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, it } from "vitest";
import { type DeployOptions, deployProject } from "../../src/kit/cli/deploy.ts";
import { initialise } from "../../src/kit/cli/init.ts";
import { missingSecrets } from "../../src/kit/cli/secrets.ts";
import { folderWith } from "./folder.ts";

const KEYS = { CASEBOARD_KEY: "pa$word", ANTHROPIC_API_KEY: "anthropic" };
const KEY_LINES = "CASEBOARD_KEY=pa$word\nANTHROPIC_API_KEY=anthropic\n";
const SIMULATOR = "http://127.0.0.1:4010";
const DEPLOYED = { workers: { "my-shop": KEYS, "my-shop-subagent": {} }, databases: ["my-shop"] };
const CONFIG = readFileSync("templates/wrangler.toml", "utf8").replaceAll("my-agent", "my-shop");

function project(account: object, files: Record<string, string> = {}) {
  const root = folderWith({
    "account.json": JSON.stringify({ workers: {}, databases: [], changes: [], ...account }),
    ...files,
  });
  initialise(root);
  const said: string[] = [];
  const bin = join(import.meta.dirname, "stand-in-wrangler.ts");
  return {
    said,
    account: () => JSON.parse(readFileSync(join(root, "account.json"), "utf8")),
    deploy: (options: Partial<DeployOptions> = {}) =>
      deployProject({ root, bin, say: (line) => said.push(line), ...options }),
  };
}

describe("a first deploy", () => {
  it("makes each thing before what needs it, and ships nothing from .dev.vars", async () => {
    const shop = project(
      {},
      {
        ".prod.vars": KEY_LINES,
        ".dev.vars": `ANTHROPIC_BASE_URL=${SIMULATOR}`,
        "wrangler.toml": CONFIG.replace('binding = "DB"', '$&\njurisdiction = "eu"'),
      },
    );
    await shop.deploy({ secretsFile: ".prod.vars" });
    const { changes, workers } = shop.account();
    expect(changes).toEqual([
      "created my-shop in eu",
      "deployed my-shop-subagent",
      "migrated",
      "deployed my-shop",
    ]);
    expect(workers).toEqual(DEPLOYED.workers);
  });

  it("names the missing secrets before it changes anything", async () => {
    const shop = project({}, { ".dev.vars": KEY_LINES });
    await expect(shop.deploy()).rejects.toThrow("lacks these secrets: CASEBOARD_KEY, ANTHROPIC_API_KEY.");
    expect(shop.account().changes).toEqual([]);
  });

  it("does not mistake being signed out for a Worker that is new", async () => {
    await expect(project({ signedOut: true }).deploy()).rejects.toThrow("CLOUDFLARE_API_TOKEN");
  });
});

describe("a later deploy", () => {
  it("keeps the database and the secrets", async () => {
    const shop = project(DEPLOYED);
    await shop.deploy();
    expect(shop.account().changes).toEqual(["deployed my-shop-subagent", "migrated", "deployed my-shop"]);
  });

  it.each([
    ["the main Worker does not build", "--dry-run --config=wrangler.toml", []],
    ["the migration fails", "migrations apply", ["deployed my-shop-subagent"]],
  ])("leaves the main Worker as it was when %s", async (_, failing, changes) => {
    const shop = project({ ...DEPLOYED, failing });
    await expect(shop.deploy()).rejects.toThrow("It broke.");
    expect(shop.account().changes).toEqual(changes);
  });

  it.each([
    { secrets: `ANTHROPIC_BASE_URL="${SIMULATOR}"` },
    { secrets: '\uFEFF{ "ANTHROPIC_BASE_URL": "http://localhost:4010" }' },
    {
      secrets: KEY_LINES,
      "wrangler.toml": CONFIG.replace("[vars]", `$&\nANTHROPIC_BASE_URL = "${SIMULATOR}"`),
    },
  ])("refuses the simulator's address (%#)", async (files) => {
    const shop = project(DEPLOYED, files);
    await expect(shop.deploy({ secretsFile: "secrets" })).rejects.toThrow("an address on this machine");
    expect(shop.account().changes).toEqual([]);
  });
});

describe("what fails only in production", () => {
  const warnings = ({ said }) => said.filter((line) => line.includes("Warning"));

  it("is set right by the template, which puts the database beside the cases", async () => {
    const shop = project({}, { ".prod.vars": KEY_LINES });
    await shop.deploy({ secretsFile: ".prod.vars" });
    expect(warnings(shop)).toEqual([]);
    expect(shop.account().changes).toContain("created my-shop in enam");
  });

  it("is named when a config lacks it, and the deploy goes ahead", async () => {
    const bare = CONFIG.replace(/^(compatibility_flags|cpu_ms|CASE_LOCATION) .*$/gm, "");
    const shop = project(DEPLOYED, { "wrangler.toml": bare });
    await shop.deploy();
    expect(warnings(shop).join()).toMatch(/global_fetch_strictly_public.*cpu_ms.*CASE_LOCATION/s);
    expect(shop.account().changes).toContain("deployed my-shop");
  });

  it("stops a deploy whose location Cloudflare does not have", async () => {
    const shop = project(DEPLOYED, { "wrangler.toml": CONFIG.replace('"enam"', '"paris"') });
    await expect(shop.deploy()).rejects.toThrow("CASE_LOCATION must be one of");
    expect(shop.account().changes).toEqual([]);
  });
});

describe("cases that must stay in the EU", () => {
  const EU = CONFIG.replace("[vars]", '$&\nCASE_JURISDICTION = "eu"');
  const files = (config: string) => ({ "wrangler.toml": config, ".prod.vars": KEY_LINES });

  it.each([
    ["the template's location", {}, EU, "would be in enam"],
    ["another jurisdiction", {}, EU.replace('binding = "DB"', '$&\njurisdiction = "us"'), "would be in us"],
    ["an earlier deploy", { ...DEPLOYED, region: "ENAM" }, EU.replace('"enam"', '"weur"'), "is in ENAM"],
  ])("are refused a database that %s puts in America", async (_, account, config, words) => {
    const shop = project(account, files(config));
    await expect(shop.deploy({ secretsFile: ".prod.vars" })).rejects.toThrow(words);
    expect(shop.account().changes).toEqual([]);
  });

  it.each([EU.replace('"enam"', '"weur"'), EU.replace('binding = "DB"', '$&\njurisdiction = "eu"')])(
    "get a database there (%#)",
    async (config) => {
      const shop = project({}, files(config));
      await shop.deploy({ secretsFile: ".prod.vars" });
      expect(shop.account().changes).toContain("created my-shop in eu");
    },
  );
});

describe("an environment", () => {
  const sectionFor = (env: string) => `
[env.${env}]
vars = { CASE_LOCATION = "weur" }
durable_objects.bindings = [{ name = "CASES", class_name = "SupportCase" }]
r2_buckets = [{ binding = "BLOBS", bucket_name = "my-shop-${env}-blobs" }]
[[env.${env}.d1_databases]]
binding = "DB"
database_name = "my-shop-${env}"
[[env.${env}.services]]
binding = "SUBAGENT"
service = "my-shop-subagent-${env}"
`;
  const BOTH = CONFIG + sectionFor("staging") + sectionFor("outlet");

  it("is a deployment of its own, for staging or a second brand", async () => {
    const shop = project(DEPLOYED, { "wrangler.toml": BOTH, secrets: KEY_LINES });
    await expect(shop.deploy({ env: "outlet" })).rejects.toThrow("--env outlet --secrets-file .outlet.vars");
    await shop.deploy({ env: "outlet", secretsFile: "secrets" });
    expect(shop.account().changes).toEqual([
      "created my-shop-outlet in weur",
      "deployed my-shop-subagent-outlet",
      "migrated",
      "deployed my-shop-outlet",
    ]);
  });

  it.each([
    ["has no [env.staging]", CONFIG],
    ["The binding DB is missing from wrangler.toml, under [env.staging]", `${CONFIG}\n[env.staging]\n`],
    ["uses the database my-shop.", BOTH.replace('"my-shop-staging"', '"my-shop"')],
    ["uses the bucket my-shop-outlet-blobs", BOTH.replace("staging-blobs", "outlet-blobs")],
    ["uses the Worker my-shop-subagent.", BOTH.replace("subagent-staging", "subagent")],
    [
      "uses the route help.shop.example",
      `routes = [{ pattern = "help.shop.example", custom_domain = true }]\n${BOTH}`,
    ],
  ])("is refused with the words: %s", async (words, config) => {
    const shop = project(DEPLOYED, { "wrangler.toml": config, secrets: KEY_LINES });
    await expect(shop.deploy({ env: "staging", secretsFile: "secrets" })).rejects.toThrow(words);
    expect(shop.account().changes).toEqual([]);
  });
});

it("needs no account for a dry run, which gives the steps and the secrets", async () => {
  const shop = project({ signedOut: true });
  await shop.deploy({ dryRun: true });
  expect(shop.said.join("\n")).toMatch(
    /1. Create.*\n2. Deploy wrangler.subagent.toml\n3. Migrate.*\n4. Deploy wrangler.toml\n5. Check.*doctor\n\n.*CASEBOARD_KEY, ANTHROPIC_API_KEY/,
  );
});

it("asks for a webhook's secret and the project's own, and counts a blank as missing", () => {
  const shipped = { WEBHOOK_URL: "https://shop.example/hook", CASEBOARD_KEY: "" };
  expect(missingSecrets(shipped, Object.keys(KEYS), ["SHOP_KEY"])).toEqual([
    "CASEBOARD_KEY",
    "WEBHOOK_SECRET",
    "SHOP_KEY",
  ]);
});
