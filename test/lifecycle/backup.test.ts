// `caseboard backup` and `caseboard restore`, from one desk into another that is empty.
import { execFile } from "node:child_process";
import { mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { afterEach, beforeEach, describe, expect, it } from "vitest";
import { severalAtOnce } from "../../src/kit/sync/sync.ts";
import { HOLD, openShop, paper, refund, times } from "../stories/shop.ts";
import { allow, ask, type CaseHandle, call, gate, type PuppetDesk, useDesk } from "../support/desk.ts";
import { blobsOf, placesWith } from "./storage.ts";
import { DAY_MS, photo, rests } from "./support.ts";

/** `CASES=200` makes the comparison that a release is held to. */
const CASES = Number(process.env.CASES ?? 20);

const source = useDesk();
const target = useDesk();
let folder: string;
beforeEach(async () => {
  folder = await mkdtemp(join(tmpdir(), "caseboard-backup-"));
});
afterEach(() => rm(folder, { recursive: true }));

function caseboard(desk: PuppetDesk, ...args: string[]): Promise<{ code: number; said: string }> {
  const main = join(import.meta.dirname, "../../src/kit/cli/main.ts");
  const options = { cwd: tmpdir(), env: { ...process.env, CASEBOARD_KEY: desk.key } };
  return new Promise((resolve) =>
    execFile(process.execPath, [main, ...args, "--url", desk.url], options, (error, stdout, stderr) =>
      resolve({ code: Number(error?.code ?? 0), said: stdout + stderr }),
    ),
  );
}

async function succeeds(desk: PuppetDesk, command: string): Promise<string> {
  const { code, said } = await caseboard(desk, command, folder);
  expect(code, said).toBe(0);
  return said;
}

async function allSaved(): Promise<string> {
  const names = await readdir(join(folder, "parts"));
  return (await Promise.all(names.map((name) => readFile(join(folder, "parts", name), "utf8")))).join();
}

async function deployShops(refundTool = {}) {
  const [old, restored] = [openShop(refundTool), openShop(refundTool)];
  await source.deploy({ tools: old.tools, knowledge: true });
  await target.deploy({ tools: restored.tools, knowledge: true });
  return restored;
}

async function attach(desk: PuppetDesk, { id }: CaseHandle, bytes: Uint8Array): Promise<void> {
  const headers = { Authorization: `Bearer ${desk.key}` };
  const response = await fetch(`${desk.url}/v1/cases/${id}/attachments?name=lamp.png`, {
    method: "POST",
    headers,
    body: bytes,
  });
  expect(response.status, await response.text()).toBe(201);
}

/** Each case has a large result, a refund and a note, and then goes one of several ways. */
async function keepBusy(number: number): Promise<string> {
  const customer = await source.openCase({ customerId: `customer${number % 7}` });
  const note = call("write_note", { key: `k${number % 3}`, text: `Seen in ${number}.`, scope: "customer" });
  customer.script(paper(number, 9_000), refund(`order${number}`), note, "Done.", "You are welcome.");
  await customer.says(`Where is parcel${number}? Grüße 🙂`);
  await customer.says("Thank you.");
  await [
    () => customer.handOff(),
    () => customer.staffSays("I have it now."),
    () => customer.close(),
    () => customer.rule({ ...HOLD, scope: "case" }),
    () => attach(source, customer, photo(5_000 + number)),
    () => customer.compact(),
    () => source.ok("POST", `/v1/cases/${customer.id}/redactions`, { text: `parcel${number}` }),
    () => source.ok("DELETE", `/v1/cases/${customer.id}`),
  ][number % 8]();
  await rests(source, customer);
  return customer.id;
}

const OF_A_CASE = ["", "/messages", "/events?limit=500", "/notes", "/rules", "/window", "/results/r1"];
const OF_THE_DESK = [
  "desk",
  "staff",
  "overview",
  "articles",
  "articles/returns/versions",
  "articles?search=lamps",
];
const LISTS = [
  "approvals",
  "cases",
  "cases?needsPerson=true",
  "cases?search=parcel1",
  "cases?customerId=customer3",
  "rules",
];

describe("a backup", { timeout: 60_000 + CASES * 2_000 }, () => {
  it(`of ${CASES} busy cases gives an empty deployment the same answers`, async () => {
    const shop = await deployShops();
    const revoked = await source.supervisorToken("Mallory");
    await source.ok("DELETE", "/v1/staff/Mallory/tokens");
    for (const body of ["Lamps may be returned for 14 days.", "Lamps may be returned for 30 days."])
      await source.ok("PUT", "/v1/articles/returns", { title: "Returns", body });
    const ids: string[] = [];
    await severalAtOnce(times(CASES, String), 8, async (number) => ids.push(await keepBusy(Number(number))));
    await source.ok("PATCH", "/v1/desk", { mode: "draft" });
    await source.ok("PATCH", "/v1/desk", { mode: null });

    await succeeds(source, "backup");
    expect(await succeeds(target, "restore")).toContain(`Cases restored: ${CASES}.`);

    const until = new Date(source.now() + DAY_MS).toISOString();
    const paths = [
      ...[...OF_THE_DESK, `stats?since=2020-01-01T00:00:00Z&until=${until}`].map((path) => `/v1/${path}`),
      ...ids.flatMap((id) => OF_A_CASE.map((path) => `/v1/cases/${id}${path}`)),
    ];
    await severalAtOnce(paths, 8, async (path) => {
      const [was, is] = await Promise.all([source, target].map((desk) => desk.api("GET", path)));
      expect([200, 410], path).toContain(was.status);
      expect(is.body, path).toEqual(was.body);
    });
    for (const list of LISTS)
      expect(await target.list(`/v1/${list}`), list).toEqual(await source.list(`/v1/${list}`));
    expect(await blobsOf(target)).toEqual(await blobsOf(source));
    expect((await target.api("GET", "/v1/cases", undefined, { token: revoked })).status).toBe(401);
    expect((await target.api("GET", "/health")).status).toBe(200);
    expect([shop.refunds, target.simulator.calls]).toEqual([[], []]);

    target.script(refund("order0"), refund("new"), "One was refunded before.");
    const again = await target.openCase({ customerId: "customer0" });
    await again.says("Refund both.");
    expect(shop.refunds).toMatchObject([{ order_id: "new" }]);
  });

  it("leaves to people whatever was under way, and repeats none of it", async () => {
    const [atShop, atModel] = [gate(), gate()];
    const keys: string[] = [];
    await deployShops({
      idempotent: true,
      guard: ({ order_id }) => (order_id === "waiting" ? ask("It is a lot.") : allow()),
      run: async (_, { idempotencyKey }) => keys.push(idempotencyKey) && atShop.wait(),
    });
    const [running, waiting, thinking] = await Promise.all(
      ["ada", "bo", "cy"].map((customerId) => source.openCase({ customerId })),
    );
    waiting.script(refund("waiting"), "It is being checked.");
    running.script(refund("running"), "Done.");
    thinking.script(() => atModel.wait().then(() => refund("thinking")), "Done.");
    await waiting.says("Refund me.");
    await Promise.all([running.sends("Refund me."), thinking.sends("Refund me.")]);
    await Promise.all([atShop.reached, atModel.reached]);
    await succeeds(source, "backup");
    for (const each of [atShop, atModel]) each.open();
    await Promise.all([running.settled(), thinking.settled()]);

    await succeeds(target, "restore");
    const restored = await Promise.all([running, waiting, thinking].map(({ id }) => target.caseById(id)));
    expect(await target.list("/v1/cases?needsPerson=true")).toHaveLength(3);
    expect(await Promise.all(restored.map((each) => each.approvals()))).toMatchObject([
      [{ kind: "unknown", input: { order_id: "running" } }],
      [{ kind: "unknown", input: { order_id: "waiting" } }],
      [],
    ]);
    expect((await Promise.all(restored.map((each) => each.messages()))).map(({ length }) => length)).toEqual([
      1, 2, 1,
    ]);
    expect([keys.length, target.simulator.calls]).toEqual([2, []]);

    // Neither another case nor one that is given back makes such a write by itself.
    target.script(
      refund("waiting"),
      "It is being checked.",
      refund("thinking"),
      "It is being checked.",
      "Done.",
    );
    const again = await target.openCase({ customerId: "bo" });
    await again.says("Refund me.");
    expect(await again.approvals()).toMatchObject([{ history: [{ state: "unknown" }] }]);
    await restored[2].resume();
    await restored[2].settled();
    const [card] = await restored[2].approvals();
    expect(card.reason).toContain("restored from a backup");
    await restored[2].decide(card.id, "approve");
    await restored[2].settled();
    expect(new Set(keys).size).toBe(3);
  });

  it("has a person see a held write once its hold ends, since that may have happened before", async () => {
    const shop = await deployShops();
    const ada = await source.openCase({ customerId: "ada" });
    const hold = await ada.rule(HOLD);
    ada.script(refund(), "It is on hold.");
    await ada.says("Refund 4417.");
    await rests(source, ada);
    await succeeds(source, "backup");
    await succeeds(target, "restore");

    const restored = await target.caseById(ada.id);
    target.script(refund("9"), "Done.", refund(), "It is being checked.");
    await restored.says("Refund 9.");
    await restored.release(hold.id);
    await restored.says("And 4417?");
    expect(shop.refunds).toMatchObject([{ order_id: "9" }]);
    expect(await restored.approvals()).toMatchObject([{ reason: expect.stringContaining("restored") }]);
  });

  it("fetches only what has changed, and keeps nothing that has been erased or redacted since", async () => {
    await deployShops();
    const [ada, bo, cy] = await Promise.all(
      ["ada", "bo", "cy"].map((customerId) => source.openCase({ customerId })),
    );
    for (const [customer, secret] of [
      [ada, "quillon"],
      [bo, "zebrafish77"],
      [cy, "lamp"],
    ] as const) {
      customer.script(paper(secret, 9_000), "Found.");
      await customer.says(`It is ${secret}.`);
      await customer.rule({ text: `Mind ${secret}.`, guard: null });
      await rests(source, customer);
    }
    // This case takes several pages.
    await source.sql(cy.id, "CREATE TABLE padding (id INTEGER PRIMARY KEY, text TEXT)");
    for (let id = 1; id <= 5; id++)
      await source.sql(cy.id, "INSERT INTO padding VALUES (?, hex(zeroblob(450000)))", id);
    expect(await succeeds(source, "backup")).toMatch(/Cases: 3, of which 3 had.*Files: 3, of which 3 had/s);
    expect(await allSaved()).toMatch(/quillon.*zebrafish|zebrafish.*quillon/s);

    await source.ok("DELETE", "/v1/customers/ada");
    await source.ok("POST", `/v1/cases/${bo.id}/redactions`, { text: "zebrafish77" });
    await rests(source, bo);
    expect(await succeeds(source, "backup")).toMatch(/Cases: 3, of which 2 had.*Files: 2, of which 1 had/s);
    expect(await allSaved()).not.toMatch(/quillon|zebrafish/);

    // A restore that is cut off goes on where it was, and until then the desk says so.
    await target.fail("d1", { matching: /delete from "claims"/i });
    expect((await caseboard(target, "restore", folder)).code).toBe(1);
    await target.mend();
    expect((await target.api("GET", "/health")).body.detail).toContain("run caseboard restore again");
    expect((await target.api("GET", `/v1/cases/${cy.id}`)).status).toBe(404);
    await succeeds(target, "restore");
    expect((await target.api("GET", `/v1/cases/${ada.id}`)).status).toBe(410);
    expect(await target.sql(cy.id, "SELECT total(length(text)) AS chars FROM padding")).toEqual([
      { chars: 4_500_000 },
    ]);
  });

  it("that is cut off leaves the last one whole, and the next takes its leavings away", async () => {
    await deployShops();
    const ada = await source.openCase({ customerId: "ada" });
    await ada.says("Hello.");
    await rests(source, ada);
    await succeeds(source, "backup");
    ada.script(paper("zebrafish77", 9_000), "Found.");
    await ada.says("It is zebrafish77.");
    await source.fail("r2", { matching: /^get/ });
    expect((await caseboard(source, "backup", folder)).code).toBe(1);
    await source.mend();
    expect(await allSaved()).toContain("zebrafish77");

    await succeeds(target, "restore");
    expect(await (await target.caseById(ada.id)).messages()).toHaveLength(2);
    await source.ok("DELETE", `/v1/cases/${ada.id}`);
    await succeeds(source, "backup");
    expect(await allSaved()).not.toContain("zebrafish77");
  });

  it("is restored by a second run, which undoes nothing that was done since the first was cut off", async () => {
    await deployShops();
    await source.ok("PUT", "/v1/articles/returns", { title: "Returns", body: "You have 14 days." });
    const ada = await source.openCase();
    ada.script(paper("zebrafish77", 9_000), "Found.");
    await ada.says("It is zebrafish77.");
    await rests(source, ada);
    await succeeds(source, "backup");
    // This is the last step of the repair in which a restore ends.
    await target.fail("d1", { matching: /from "retired_figures" retired/ });
    expect((await caseboard(target, "restore", folder)).code).toBe(1);
    await target.mend();
    await target.ok("POST", `/v1/cases/${ada.id}/redactions`, { text: "zebrafish77" });
    await target.ok("PUT", "/v1/articles/returns", { title: "Returns", body: "You have 30 days." });

    await succeeds(target, "restore");
    expect(await placesWith(target, /zebrafish/, ada)).toEqual([]);
    expect(await target.ok("GET", "/v1/articles/returns")).toMatchObject({ body: "You have 30 days." });
    expect((await target.api("GET", "/health")).status).toBe(200);
  });

  it("overwrites no other folder, no other desk's backup and no desk that is in use", async () => {
    await source.openCase({ customerId: "ada" });
    const refusal = async (desk: PuppetDesk, command: string) => {
      const { code, said } = await caseboard(desk, command, folder);
      return code === 1 && said;
    };
    await writeFile(join(folder, "notes.txt"), "Mine.");
    expect(await refusal(source, "backup")).toContain("is not empty");
    expect(await refusal(target, "restore")).toContain("holds no finished backup");
    await rm(join(folder, "notes.txt"));
    await succeeds(source, "backup");

    expect(await refusal(target, "backup")).toContain("another deployment");
    expect(await refusal(source, "restore")).toContain("Restore into a new deployment");
    await rm(join(folder, "parts", (await readdir(join(folder, "parts")))[0]));
    expect(await refusal(target, "restore")).toContain("The backup lacks");
    expect((await target.api("GET", "/health")).status).toBe(200);
  });
});
