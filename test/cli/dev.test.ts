import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { readdir, writeFile } from "node:fs/promises";
import { type AddressInfo, createServer } from "node:net";
import { join } from "node:path";
import { promisify } from "node:util";
import { Webhook } from "standardwebhooks";
import { expect, it, onTestFinished } from "vitest";
import { unstable_getVarsForDev } from "wrangler";
import { keptKey, readSettings, writeEnvFile } from "../../src/kit/cli/settings.ts";
import { folderWith } from "./folder.ts";

const CLI = join(import.meta.dirname, "../../src/kit/cli/main.ts");
const run = promisify(execFile);
const WEBHOOK_SECRET = `whsec_${btoa("a secret of thirty-two letters..")}`;

function opensAConversation(url: string) {
  const body = JSON.stringify({ type: "message.created", data: { conversationId: "chat-1", text: "Hello" } });
  const now = new Date();
  const headers = {
    "webhook-id": "msg_1",
    "webhook-timestamp": String(Math.floor(now.getTime() / 1000)),
    "webhook-signature": new Webhook(WEBHOOK_SECRET).sign("msg_1", now, body),
  };
  return fetch(`${url}/webhooks/standard`, { method: "POST", headers, body });
}

/** Runs a command that starts `caseboard dev`, until it is up. */
async function serve(command: string, args: string[], settings: object = { WEBHOOK_SECRET }) {
  const root = folderWith({ "articles/returns.md": "# Returns\n\nYou have 30 days." });
  // A project of its own, so that a developer's .dev.vars cannot send this test to Claude.
  const configs = ["wrangler.toml", "wrangler.subagent.toml", "examples/northwind/wrangler.shop.toml"];
  const caseboard = {
    configs: configs.map((config) => join(process.cwd(), config)),
    articles: "articles",
    try: { message: "It's broken." },
  };
  // With a second command, no shell gives its place to the first.
  const scripts = { start: `"${process.execPath}" "${CLI}" dev --port 0 --no-articles && echo Stopped` };
  await writeFile(join(root, "package.json"), JSON.stringify({ caseboard, scripts }));
  const dev = spawn(command, args, {
    cwd: root,
    env: { PATH: process.env.PATH, HOME: process.env.HOME, ...settings },
  });
  // Its output closes only when all that it started has ended.
  const closed = once(dev, "close");
  onTestFinished(async () => {
    dev.kill();
    await closed;
  });
  let output = "";
  await new Promise<void>((resolve, reject) => {
    closed.then(() => reject(new Error(output)));
    for (const stream of [dev.stdout, dev.stderr]) {
      stream.on("data", (text) => {
        output += text;
        if (output.includes("Ctrl-C")) resolve();
      });
    }
  });
  const inRoot = (program, ...more) => run(program, more, { cwd: root, env: { PATH: process.env.PATH } });
  return { dev, closed, inRoot, printed: () => output };
}

it("serves with no key, prints curl lines that work and no errors, and leaves nothing running", async () => {
  const state = folderWith();
  const { dev, closed, inRoot, printed } = await serve(process.execPath, [
    CLI,
    "dev",
    "--port",
    "0",
    "--state",
    state,
  ]);
  const output = printed();
  expect(output).toContain("a scripted model answers");
  expect(output).not.toContain("Warning:");

  const commands = output.split("\n").filter((line) => line.startsWith("  "));
  const { stdout } = await run("sh", ["-c", commands.join("\n")]);
  expect(JSON.parse(stdout)).toMatchObject({
    status: "waiting",
    reply: expect.stringContaining("scripted reply"),
  });

  const [, url, token] = output.match(/(http\S+)\/console\/#token=(\S+)/) ?? [];
  const cases = await fetch(`${url}/v1/cases`, { headers: { authorization: `Bearer ${token}` } });
  expect(cases.status).toBe(200);
  expect(output).toContain(`CASEBOARD_KEY=${await keptKey(state)}`);

  const chat = output.match(/Chat box +(\S+)/)?.[1];
  expect(await (await fetch(chat)).text()).toContain('<caseboard-chat src="session">');
  expect((await fetch(new URL("/session", chat), { method: "POST" })).status).toBe(404);
  const session = async () => (await fetch(`${chat}session`, { method: "POST" })).json();
  const [first, second] = [await session(), await session()];
  expect(second.caseId).toBe(first.caseId);
  const headers = { authorization: `Bearer ${second.token}` };
  expect((await fetch(new URL(`/v1/cases/${first.caseId}`, chat), { headers })).status).toBe(200);

  const missing = await fetch(`${url}/v1/cases/nope`, { headers: { authorization: `Bearer ${token}` } });
  expect(missing.status).toBe(404);
  await opensAConversation(url);
  await expect.poll(printed).toMatch(/webhooks\/standard.*200/);

  // The project's other commands find its port and key, and git leaves what they save alone.
  expect((await inRoot(process.execPath, CLI, "backup", "saved")).stdout).toMatch(/Cases: [1-9]/);
  await inRoot("git", "init");
  expect((await inRoot("git", "status", "--short", "saved", "articles")).stdout).toBe("?? articles/\n");

  dev.kill("SIGTERM");
  expect(await closed).toEqual([0, null]);
  expect(printed()).not.toContain("Uncaught");
  await expect(fetch(`${url}/health`)).rejects.toThrow();
  expect((await readdir(state)).filter((name) => name.endsWith(".env"))).toEqual([]);
});

it("warns of a wrong setting, can leave the articles out, and frees its port when only npm is told to stop", async () => {
  const { dev, closed, printed } = await serve("npm", ["start"], { WEBHOOK_SECRET: "my secret!" });
  expect(printed()).toContain("Warning: WEBHOOK_SECRET is not base64.");
  const [, url] = printed().match(/running at (\S+)/) ?? [];
  expect((await fetch(`${url}/health`)).status).toBe(503);
  const headers = { authorization: `Bearer ${printed().match(/#token=(\S+)/)?.[1]}` };
  expect(await (await fetch(`${url}/v1/articles`, { headers })).json()).toMatchObject({ items: [] });
  dev.kill("SIGTERM");
  await closed;
  await expect(fetch(`${url}/health`)).rejects.toThrow("fetch failed");
});

it("says so when the port is in use", async () => {
  const holder = createServer().listen(0, "127.0.0.1");
  await once(holder, "listening");
  onTestFinished(() => void holder.close());
  const { port } = holder.address() as AddressInfo;
  await expect(run(process.execPath, [CLI, "dev", "--port", String(port)])).rejects.toMatchObject({
    code: 1,
    stderr: expect.stringContaining(`Port ${port} is in use`),
  });
});

it("gives wrangler each setting unchanged, the environment's before those in .dev.vars", async () => {
  const root = folderWith();
  await writeFile(join(root, ".dev.vars"), '\uFEFFSHOP_KEY="pa$word #1"\r\nCASEBOARD_KEY=from-the-file\r\n');
  const environment = { CASEBOARD_KEY: String.raw`it's $HOME \n \$ "x"`, UNRELATED: "left out" };
  const envFile = join(root, "settings.env");
  await writeEnvFile(envFile, await readSettings(root, environment));
  expect(unstable_getVarsForDev(undefined, [envFile], {}, undefined, true)).toEqual({
    SHOP_KEY: { type: "secret_text", value: "pa$word #1" },
    CASEBOARD_KEY: { type: "secret_text", value: environment.CASEBOARD_KEY },
  });
});
