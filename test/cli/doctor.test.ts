// Each test plants one mistake in a desk that is otherwise sound, and reads what the doctor says of it.
import { execFile } from "node:child_process";
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { beforeEach, describe, expect, inject, it, onTestFinished } from "vitest";
import { z } from "zod";
import { deployProject } from "../../src/kit/cli/deploy.ts";
import { initialise } from "../../src/kit/cli/init.ts";
import type { Diagnosis } from "../../src/services/doctor.ts";
import { Chatwoot } from "../channels/loopback/chatwoot.ts";
import { Zendesk } from "../channels/loopback/zendesk.ts";
import { byKind, defineTool, serveSimulator, useDesk } from "../support/desk.ts";
import { startPuppetDesk } from "../support/puppet/desk.ts";
import { folderWith } from "./folder.ts";

const [MAIN, HELPER] = ["claude-sonnet-5-5", "claude-haiku-5-5"];
const ALWAYS = { times: 99 };
const NO_WORKSPACE = "anthropic-workspace-id is required when authenticating with an identity-linked API key";

const chatwoot = new Chatwoot().serve();
const zendesk = new Zendesk().serve();
const desk = useDesk();
let runs = 0;
const refund = defineTool({
  name: "refund",
  description: "Refund an order.",
  input: z.object({ order_id: z.string() }),
  effect: "write",
  run: () => ++runs,
});

const channels = (inChatwoot = {}, inZendesk = {}) => ({
  channels: [{ chatwoot: chatwoot.options(inChatwoot) }, { zendesk: zendesk.options(inZendesk) }],
});
const deploy = (settings = {}) =>
  desk.deploy({ tools: [refund], knowledge: true, ...channels(), ...settings });
const diagnosis = (of = desk) => of.ok<Diagnosis>("POST", "/v1/doctor");
const fails = (fault, filter = {}) => desk.simulator.inject(fault, { ...ALWAYS, ...filter });

async function anotherDesk(options: object) {
  const other = await startPuppetDesk({ bundlePath: inject("puppetBundlePath"), ...options });
  onTestFinished(() => other.stop());
  return other;
}

/** A gateway in front of the simulator, which refuses what `refusal` gives words for. */
async function deskBehind(refusal: (headers: Headers, body: object) => string | false, vars = {}) {
  const gateway = await serveSimulator({
    async fetch(request: Request) {
      const message = refusal(request.headers, await request.clone().json());
      if (!message) return desk.simulator.fetch(request);
      return Response.json(
        { type: "error", error: { type: "invalid_request_error", message } },
        { status: 400 },
      );
    },
  } as never);
  onTestFinished(gateway.close);
  return anotherDesk({ vars: { ANTHROPIC_BASE_URL: gateway.url, ...vars } });
}

beforeEach(() => deploy());

it("passes a sound desk after one request of each kind, and leaves nothing behind", async () => {
  desk.script({ calls: [{ name: "refund", input: { order_id: "1" } }] });
  const { passed, problems } = await diagnosis();
  expect(problems).toEqual([]);
  expect(passed.join()).toMatch(/R2.*chatwoot.*zendesk.*turn.*check.*summary.*Structured.*subagent/);
  expect(desk.simulator.calls.map(({ kind }) => kind).sort()).toEqual([
    "check",
    "check",
    "subagent",
    "summary",
    "turn",
  ]);
  expect([runs, await desk.list("/v1/cases"), (await desk.blobs.list()).objects]).toEqual([0, [], []]);
  expect([chatwoot.messages, zendesk.comments]).toEqual([[], []]);
});

it.for<[string, () => unknown, RegExp]>([
  ["a key that has expired", () => fails({ status: 401 }), /turn.*may have expired.*ANTHROPIC_API_KEY/],
  [
    "the monthly cap",
    () => fails({ status: 429, errorCode: "enforced_spend_limit_reached" }),
    /monthly spending cap. Raise it/,
  ],
  ["an unpaid account", () => fails({ status: 402 }), /billing/],
  [
    "an account with no credit",
    () => fails({ status: 400, message: "Your credit balance is too low to access the Anthropic API." }),
    /turn.*check.*has no credit/,
  ],
  ["an API that is overloaded", () => fails({ status: 529 }), /529.*try again/],
  [
    "a misspelt model",
    () => deploy({ model: "claude-sonet" }),
    /turn on claude-sonet.*Check the model's name/,
  ],
  ["a misspelt fallback", () => deploy({ fallbackModel: "opus" }), /turn on opus.*Check the model's name/],
  ["a misspelt helper", () => deploy({ helperModel: "haiku" }), /check on haiku.*Check the model's name/],
  [
    "a helper that answers in prose",
    () => (desk.simulator.model = byKind({ check: "Looks fine.", turn: "Hello.", subagent: "Hello." })),
    /no verdict.*helperModel/,
  ],
  [
    "a feature that a gateway refuses",
    () => fails({ status: 400, message: "role 'system'" }, { model: MAIN }),
    /turn.*agent's models.*role 'system'/,
  ],
  ["R2 that is turned off", () => desk.fail("r2"), /R2: Turn R2 on/],
  [
    "an MCP server at a wrong address",
    () => deploy({ mcp: [{ name: "crm", url: `${zendesk.url}/mcp` }] }),
    /MCP server crm.*url/,
  ],
  [
    "a search that throws",
    () => deploy({ knowledge: { search: () => Promise.reject(new Error("No index.")) } }),
    /knowledge.search.*No index/,
  ],
  [
    "a wrong address for Chatwoot",
    () => deploy(channels({ url: `${chatwoot.url}/app` })),
    /chatwoot: Check its url/,
  ],
  ["a wrong Chatwoot token", () => deploy(channels({ token: "old" })), /chatwoot: token was refused/],
  ["a person's token as the bot's", () => deploy(channels({ token: "user-token" })), /Use the bot's/],
  [
    "the bot's token for reading",
    () => deploy(channels({ readToken: "bot-token" })),
    /readToken was refused/,
  ],
  ["Chatwoot's free plan", () => chatwoot.fail({ on: /toggle_status/, status: 403 }), /needs a paid one/],
  ["a Chatwoot that signs nothing", () => (chatwoot.version = "4.9.1"), /Upgrade Chatwoot to 4.13/],
  [
    "a wrong OAuth client",
    () => deploy(channels({}, { oauth: { clientId: "other", clientSecret: "x" } })),
    /zendesk.*refused the OAuth client/,
  ],
  ["a customer as Zendesk's user", () => deploy(channels({}, { userId: 501 })), /userId is no agent/],
  [
    "a group that Zendesk lacks",
    () => deploy(channels({}, { handoffGroupId: 78 })),
    /handoffGroupId is no group/,
  ],
])("names %s", async ([, plant, words]) => {
  desk.simulator.allowRejections = true;
  await plant();
  const { problems } = await diagnosis();
  // A subagent fails with its model, and says no more than that.
  expect(problems.filter((line) => !line.startsWith("A subagent"))).toEqual([expect.stringMatching(words)]);
});

it("blames a wrong setting, and not the request that it kept from being made", async () => {
  await deploy({ mcp: [{ name: "crm", url: "undefined/mcp" }] });
  expect((await diagnosis()).problems).toEqual([
    expect.stringContaining("mcp: 0.url"),
    expect.stringMatching(/^A turn.*Mend this setting first/),
  ]);
});

it("names a key that needs a workspace, and passes it with the setting", async () => {
  const needsOne = (headers: Headers) => headers.get("anthropic-workspace-id") !== "wrkspc_1" && NO_WORKSPACE;
  expect((await diagnosis(await deskBehind(needsOne))).problems[0]).toContain("Set ANTHROPIC_WORKSPACE_ID");
  const mended = await deskBehind(needsOne, { ANTHROPIC_WORKSPACE_ID: "wrkspc_1" });
  expect((await diagnosis(mended)).problems).toEqual([]);
});

it("names a helper without structured output, at a cloud that also refuses a request's own cache_control", async () => {
  const cloud = await deskBehind(
    (_, body) =>
      ("cache_control" in body || "format" in Object(Object(body).output_config)) &&
      "Extra inputs are not permitted",
  );
  const { problems, warnings } = await diagnosis(cloud);
  expect(problems).toEqual([]);
  expect(warnings).toContainEqual(expect.stringMatching(`Structured output on ${HELPER}.*caseboard eval`));
});

it("names a missing binding and migration, a subagent's binding to another Worker, and a console that is not served", async () => {
  const bare = await anotherDesk({ worker: { r2Buckets: [], serviceBindings: { SUBAGENT: "main" } } });
  await bare.db.exec("ALTER TABLE claims DROP COLUMN held_by");
  expect(await diagnosis(bare)).toMatchObject({
    problems: [/BLOBS is missing. Add it/, /d1 migrations apply/, /SUBAGENT names the subagent's Worker/].map(
      (words) => expect.stringMatching(words),
    ),
    warnings: [expect.stringContaining("[assets]")],
  });
});

it("does not report a failure that has been mended since a case met it", async () => {
  desk.simulator.inject({ status: 401 });
  await desk.openCase({ message: "Hello?" });
  await expect.poll(async () => (await desk.api("GET", "/health")).status).toBe(503);
  expect((await diagnosis()).problems).toEqual([]);
});

describe("the commands", () => {
  function project(files = {}) {
    const root = folderWith(files);
    initialise(root);
    return root;
  }

  it("print each finding, of the configs too, and fail", async () => {
    const config = `${readFileSync("templates/wrangler.toml", "utf8").replace("[vars]", '$&\nCASE_JURISDICTION = "eu"')}\n[[send_email]]\nname = "EMAIL"\n`;
    const options = {
      cwd: project({ "wrangler.toml": config }),
      env: { ...process.env, CASEBOARD_KEY: desk.key },
    };
    await deploy(channels({ token: "old" }));
    const ran = Promise.withResolvers();
    execFile(
      process.execPath,
      [resolve("src/kit/cli/main.ts"), "doctor", "--url", desk.url],
      options,
      (error, said) => ran.resolve([error?.code, said]),
    );
    expect(await ran.promise).toEqual([
      1,
      expect.stringMatching(
        /ok +A turn.*Warning: Subscribe a Queue.*PROBLEM: The channel chatwoot.*PROBLEM: CASE_JURISDICTION/s,
      ),
    ]);
  });

  it("end a deploy, at the address that wrangler reports", async () => {
    const root = project({
      "account.json": JSON.stringify({ workers: {}, databases: [], changes: [], url: desk.url }),
      ".prod.vars": `CASEBOARD_KEY=${desk.key}\nANTHROPIC_API_KEY=expired`,
    });
    const said: string[] = [];
    const bin = resolve(import.meta.dirname, "stand-in-wrangler.ts");
    fails({ status: 401 });
    await expect(
      deployProject({ root, bin, secretsFile: ".prod.vars", say: (line) => said.push(line) }),
    ).rejects.toThrow("deployed, but not fit for customers");
    expect(said).toContainEqual(expect.stringMatching(/^PROBLEM: A turn.*may have expired/));
  });

  it("end a later deploy with /health, when the desk's key is not known", async () => {
    const workers = { "my-shop": { CASEBOARD_KEY: "", ANTHROPIC_API_KEY: "" } };
    const root = project({
      "account.json": JSON.stringify({ workers, databases: ["my-shop"], changes: [], url: desk.url }),
    });
    const said: string[] = [];
    await desk.fail("r2");
    await deployProject({
      root,
      bin: resolve(import.meta.dirname, "stand-in-wrangler.ts"),
      say: (line) => said.push(line),
    });
    expect(said.join()).toMatch(/R2 is down.*Only \/health was read.*Deployed my-shop/s);
  });
});
