import { describe, expect, it } from "vitest";
import { DAY_MS, HOUR_MS, MINUTE_MS } from "../../src/core/limits.ts";
import { call, gate, useDesk } from "../support/desk.ts";
import { echo, openShop, refund, sent, together } from "./shop.ts";

const desk = useDesk();
const sendCode = (address = "ada@example.com") => call("send_code", { address });
const checkCode = (code) => call("check_code", { code });
const otherThan = (code) => String((Number(code) + 1) % 1e6).padStart(6, "0");
const customerOf = async (handle) => (await handle.view()).customerId;

/** The shop ignores whatever follows a plus in an address, as many do. */
async function deploy(verify = {}) {
  const mails = [];
  const { tools, refunds } = openShop({ owner: () => "ada" });
  await desk.deploy({
    tools,
    verify: {
      find: (address) => /^(ada|bo)(\+\w+)?@example\.com$/i.exec(address)?.[1].toLowerCase() ?? null,
      send: (mail, { customerId }) => void mails.push({ ...mail, customerId }),
      ...verify,
    },
  });
  return { mails, refunds };
}

/** Has the model make one call, and gives what it was told. */
async function told(visitor, step) {
  let result = "";
  visitor.script(step, (prompt) => {
    result = echo(prompt);
    return "Noted.";
  });
  await visitor.says("Here you are.");
  return result;
}

it("signs a visitor in with a code that neither the model nor staff could read, and refunds her in the same step", async () => {
  const { mails, refunds } = await deploy();
  const visitor = await desk.openCase();
  await told(visitor, sendCode(" ada@example.com "));
  const code = await visitor.code();
  expect(code).toMatch(/^\d{6}$/);
  expect(mails).toEqual([{ address: "ada@example.com", code, customerId: "ada" }]);
  const readable = JSON.stringify([desk.simulator.calls.map(sent), await visitor.events(), desk.logs]);
  expect(readable).not.toMatch(new RegExp(`\\b${code}\\b`));
  expect(await customerOf(visitor)).toBeNull();

  visitor.script(together(refund(), checkCode(`${code.slice(0, 3)} ${code.slice(3)}`)), "It is refunded.");
  await visitor.says(`${code}. Please refund order 4417.`);
  expect(await customerOf(visitor)).toBe("ada");
  expect(refunds).toHaveLength(1);

  expect(await told(visitor, sendCode("bo@example.com"))).toContain("No code was sent");
  expect(mails).toHaveLength(1);
});

it("offers no code unless the agent has `verify`", async () => {
  await desk.deploy({});
  expect(await told(await desk.openCase(), sendCode())).toContain("There is no tool called send_code");
});

it("tells the model the same of a customer's address, an unknown one, and one at which the shop fails", async () => {
  await deploy({
    find(address) {
      if (address.startsWith("odd")) throw new Error("The shop is down.");
      return address.startsWith("nobody") ? null : address;
    },
    send({ address, code }) {
      if (address.startsWith("full")) throw new Error(`The mail with ${code} bounced.`);
    },
  });
  const stories = [];
  const faults = [];
  for (const name of ["ada", "nobody", "odd", "full"]) {
    const visitor = await desk.openCase();
    const story = [await told(visitor, sendCode(`${name}@example.com`))];
    const wrong = otherThan(await visitor.code().catch(() => "000000"));
    for (let tries = 0; tries < 4; tries++) story.push(await told(visitor, checkCode(wrong)));
    stories.push(story);
    faults.push((await visitor.events("tool.answered"))[0].fault);
  }
  expect(stories).toEqual(stories.map(() => stories[0]));
  expect(faults).toEqual([undefined, undefined, "The shop is down.", "The mail with (the code) bounced."]);
});

it("answers without waiting for the mail, whose delay would show that the address is a customer's", async () => {
  const mail = gate();
  await deploy({ send: mail.wait });
  const visitor = await desk.openCase();
  expect(await told(visitor, sendCode())).toContain("on its way");
  await mail.reached;
  mail.open();
  expect(await told(visitor, checkCode(await visitor.code()))).toContain("That is the code");
});

describe("a code", () => {
  async function withCode(address = undefined) {
    const visitor = await desk.openCase();
    await told(visitor, sendCode(address));
    return { visitor, code: await visitor.code() };
  }

  it("survives two slips, a restart and something that is no code", async () => {
    await deploy();
    const { visitor, code } = await withCode();
    for (const typed of [otherThan(code), "12345", otherThan(code)]) await told(visitor, checkCode(typed));
    await desk.evict(visitor.id);
    await desk.advance(9 * MINUTE_MS);
    await told(visitor, checkCode(code));
    expect(await customerOf(visitor)).toBe("ada");
  });

  it("is spent after three guesses, even if they come in one step", async () => {
    await deploy();
    const { visitor, code } = await withCode();
    const wrong = checkCode(otherThan(code));
    await told(visitor, together(wrong, wrong, wrong, checkCode(code)));
    expect(await customerOf(visitor)).toBeNull();
  });

  it("lasts ten minutes", async () => {
    await deploy();
    const { visitor, code } = await withCode();
    await desk.advance(10 * MINUTE_MS);
    expect(await told(visitor, checkCode(code))).toContain("expired");
    expect(await customerOf(visitor)).toBeNull();
  });

  it("is of no use in another case, or for another address", async () => {
    await deploy();
    const bo = await withCode("bo@example.com");
    const other = await withCode("bo@example.com");
    await told(other.visitor, checkCode(bo.code));
    await told(bo.visitor, together(sendCode("ada@example.com")));
    await told(bo.visitor, checkCode(bo.code));
    expect([await customerOf(other.visitor), await customerOf(bo.visitor)]).toEqual([null, null]);
  });

  it("is the same if a crash has it sent twice", async () => {
    const sending = gate();
    const codes = [];
    await deploy({ send: ({ code }) => (codes.push(code) === 1 ? sending.wait() : undefined) });
    const visitor = await desk.openCase();
    visitor.script(sendCode(), "Please type the code.");
    await visitor.sends("I am ada@example.com.");
    await sending.reached;
    await desk.crash(visitor.id);
    await visitor.settled();
    sending.open();
    expect(codes).toEqual([await visitor.code(), await visitor.code()]);
    expect((await desk.db.prepare("select * from sent_codes").all()).results).toHaveLength(1);
  });

  it("works in draft mode, and while every write is held", async () => {
    await deploy();
    const token = await desk.supervisorToken();
    await desk.ok("POST", "/v1/rules", { text: "Stop everything.", guard: { tool: "*" } }, { token });
    const visitor = await desk.openCase({ mode: "draft" });
    await told(visitor, sendCode());
    await told(visitor, checkCode(await visitor.code()));
    expect(await customerOf(visitor)).toBe("ada");
  });
});

describe("the limits", () => {
  const askAtOnce = (addresses) =>
    Promise.all(addresses.map(async (address) => told(await desk.openCase(), sendCode(address))));

  it.each([
    ["a customer's", "ada@example.com", 5],
    ["nobody's", "nobody@example.com", 0],
  ])("allow five codes an hour across cases, at an address that is %s", async (_, address, delivered) => {
    const { mails } = await deploy();
    const answers = await askAtOnce([...Array(6).fill(address), address.toUpperCase()]);
    expect(answers.filter((answer) => answer.includes("too many"))).toHaveLength(2);
    expect(mails).toHaveLength(delivered);

    await desk.advance(HOUR_MS);
    expect(await askAtOnce([address])).toEqual([expect.stringContaining("on its way")]);
    await desk.advance(DAY_MS + HOUR_MS);
    await desk.cron();
    expect((await desk.db.prepare("select * from sent_codes").all()).results).toEqual([]);
  });

  it("allow a customer ten a day under any spelling, and do not let on that the spellings are one customer's", async () => {
    const { mails } = await deploy();
    const answers = await askAtOnce(Array.from({ length: 12 }, (_, index) => `ada+${index}@example.com`));
    expect(new Set(answers).size).toBe(1);
    expect(mails).toHaveLength(10);
  });

  it("let no code out while they cannot be counted", async () => {
    const { mails } = await deploy();
    await desk.fail("d1", { matching: /sent_codes/ });
    expect(await askAtOnce(["ada@example.com", "nobody@example.com"])).toEqual(
      Array(2).fill("send_code failed. Nothing was done."),
    );
    expect(mails).toEqual([]);
  });
});
