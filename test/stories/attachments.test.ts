import { crc32 } from "node:zlib";
import { beforeEach, expect, it } from "vitest";
import { call, useDesk } from "../support/desk.ts";
import { callsOf, lastSent, times } from "./shop.ts";

const desk = useDesk();
let ada;

beforeEach(async () => {
  await desk.deploy({});
  ada = await desk.openCase();
});

/** A PNG's header, padded to a size. */
function photo(bytes, side = 1_400) {
  const file = Buffer.alloc(bytes, 7);
  Buffer.from("89504e470d0a1a0a0000000d49484452", "hex").copy(file);
  file.writeUInt32BE(side, 16);
  file.writeUInt32BE(side, 20);
  Buffer.from("0802000000", "hex").copy(file, 24);
  file.writeUInt32BE(crc32(file.subarray(12, 29)), 29);
  return file;
}

function upload(body, token = ada.token) {
  const headers = { authorization: `Bearer ${token}`, "content-type": "application/octet-stream" };
  return fetch(`${desk.url}/v1/cases/${ada.id}/attachments`, { method: "POST", headers, body });
}

async function shows(...files) {
  const attachments = [];
  for (const file of files) attachments.push((await (await upload(file)).json()).ref);
  return desk.ok("POST", `/v1/cases/${ada.id}/messages?wait=50`, { attachments });
}

const shown = (type = "image") => lastSent(desk).split(`"type":"${type}"`).length - 1;

it("goes on without a photo while R2 is down, sends no request that the API refuses, and can open it afterwards", async () => {
  const answered = { status: "waiting", reply: expect.any(String) };
  await shows(photo(2_000));
  await desk.fail("r2");
  desk.script(call("read_result", { ref: "a1" }), "I cannot open the photo just now.");
  expect(await ada.says("Can you see the crack?")).toMatchObject(answered);
  expect(shown()).toBe(0);
  expect(lastSent(desk)).toContain("could not be read. read_result with ref a1 opens it");
  await desk.mend();
  desk.script(call("read_result", { ref: "a1" }), "I can see it now.");
  expect(await ada.says("And now?")).toMatchObject(answered);
  expect(shown()).toBe(1);
});

it("shows the model a 2 MB photo, and counts it as an image and not as base64", async () => {
  const file = photo(2_000_000);
  expect(await shows(file)).toMatchObject({ status: "waiting" });
  expect(lastSent(desk).includes(file.toString("base64"))).toBe(true);
  expect(await ada.events("compaction.requested")).toEqual([]);
  expect((await ada.window()).tokens).toBeLessThan(5_000);
});

it("keeps thirty photos under the byte budget, and opens one that was left out", async () => {
  await shows(...times(30, () => photo(1_000_000)));
  expect(shown()).toBe(8);
  expect(lastSent(desk).includes("read_result with ref a1 opens it")).toBe(true);

  desk.script(call("read_result", { ref: "a1" }), "I see it.");
  await ada.says("Look at the first.");
  expect(shown()).toBe(1);
  expect(callsOf(desk, "turn").at(-1).request.messages.at(-1).content[0].content[0].type).toBe("image");
});

it("shows a PDF", async () => {
  await shows(Buffer.from("%PDF-1.4\n1 0 obj << /Type /Page >> endobj\n%%EOF"));
  expect(shown("document")).toBe(1);
});

it("answers without a photo that the API cannot read", async () => {
  desk.simulator.inject({
    status: 400,
    errorCode: "media_processing_failed",
    message: "Could not process it",
  });
  expect(await shows(photo(1_000))).toMatchObject({ status: "waiting" });
  expect(shown()).toBe(0);
  expect(lastSent(desk)).toContain("could not be read");
});

it("keeps what staff uploaded from the customer until they send it", async () => {
  const sam = await desk.supervisorToken("Sam");
  const { ref } = await (await upload(photo(1_000), sam)).json();
  const path = `/v1/cases/${ada.id}`;
  const fetched = async () =>
    (
      await fetch(`${desk.url}${path}/attachments/${ref}`, {
        headers: { authorization: `Bearer ${ada.token}` },
      })
    ).status;
  expect(await fetched()).toBe(404);
  expect(
    (await desk.api("POST", `${path}/messages`, { attachments: [ref] }, { token: ada.token })).status,
  ).toBe(422);
  await desk.ok("POST", `${path}/messages`, { attachments: [ref] }, { token: sam });
  expect(await fetched()).toBe(200);
});

it.each([
  ["is not a photo", Buffer.from("<svg onload=alert(1)>"), 415],
  ["has too many pixels", photo(1_000, 9_000), 413],
])("refuses a file that %s, and stores nothing", async (_, file, status) => {
  expect((await upload(file)).status).toBe(status);
  expect((await desk.blobs.list()).objects).toEqual([]);
});
