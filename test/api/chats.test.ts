import { expect, it } from "vitest";
import { useDesk } from "../support/desk.ts";
import { pdf } from "../support/files.ts";

const desk = useDesk();
const chatOf = (customerId) => desk.ok("POST", "/v1/chats", { customerId });
const casesOf = async (customerId) => (await desk.ok("GET", `/v1/cases?customerId=${customerId}`)).items;
const textsIn = async ({ caseId, token }) =>
  (await desk.ok("GET", `/v1/cases/${caseId}/messages`, undefined, { token })).items.map(({ text }) => text);
const writes = ({ caseId, token }, body, key?) =>
  desk.api("POST", `/v1/cases/${caseId}/messages`, body, {
    token,
    headers: key && { "idempotency-key": key },
  });

async function staffAnswerAndClose(caseId, text = "It is on its way.") {
  const supportCase = await desk.caseById(caseId);
  await supportCase.settled();
  await supportCase.staffSays(text);
  await supportCase.close();
}

async function closedChat(customerId) {
  const chat = await chatOf(customerId);
  await writes(chat, { text: "Where is my lamp?" }, "first");
  await staffAnswerAndClose(chat.caseId);
  return chat;
}

it("gives tabs that ask at once the same case, which another customer cannot open", async () => {
  const tabs = await Promise.all(Array.from({ length: 6 }, () => chatOf("ada")));
  expect(new Set(tabs.map(({ caseId }) => caseId)).size).toBe(1);
  expect(await casesOf("ada")).toMatchObject([{ id: tabs[0].caseId }]);
  const { token } = await chatOf("bo");
  expect((await writes({ ...tabs[0], token }, { text: "Hello." })).status).toBe(403);
  expect((await desk.api("POST", "/v1/chats", { customerId: "ada" }, { token })).status).toBe(403);
});

it("lets a customer who comes back read the last reply, and gives their next question a case of its own", async () => {
  const first = await closedChat("cy");
  await desk.ok("POST", `/v1/cases/${first.caseId}/rating`, { score: 2 }, { token: first.token });
  await desk.deploy({ mode: "draft" });
  const back = await chatOf("cy");
  expect((await textsIn(back)).at(-1)).toBe("It is on its way.");
  expect(await casesOf("cy")).toHaveLength(1);

  const answers = await Promise.all(["A rug?", "A mat?"].map((text) => writes(back, { text })));
  const { caseId } = await chatOf("cy");
  expect(answers.map(({ body }) => body.caseId)).toEqual([caseId, caseId]);
  expect((await textsIn({ caseId, token: first.token })).sort()).toEqual(["A mat?", "A rug?"]);
  expect(await desk.ok("GET", `/v1/cases/${caseId}`)).toMatchObject({
    customerId: "cy",
    mode: "draft",
    rating: null,
  });
  expect(await desk.ok("GET", `/v1/cases/${first.caseId}`)).toMatchObject({
    status: "closed",
    rating: { score: 2 },
  });
});

it("stores a repeated message once, though its case has closed and the token is for a later one", async () => {
  const first = await closedChat("di");
  expect((await writes(first, { text: "Where is my lamp?" }, "first")).body.caseId).toBeUndefined();
  const { body } = await writes(first, { text: "And my rug?" }, "second");
  await staffAnswerAndClose(body.caseId);
  const { token } = await chatOf("di");
  expect((await writes({ ...first, token }, { text: "And my rug?" }, "second")).body).toEqual(body);
  expect(await casesOf("di")).toHaveLength(2);
});

it("takes a file to the new case with its message, and opens none for a message that is refused", async () => {
  const chat = await closedChat("ed");
  expect((await writes(chat, { attachments: ["a9"] })).status).toBe(422);
  expect((await chatOf("ed")).caseId).toBe(chat.caseId);
  const upload = { method: "POST", headers: { authorization: `Bearer ${chat.token}` }, body: await pdf(1) };
  const { ref } = await (
    await fetch(`${desk.url}/v1/cases/${chat.caseId}/attachments?name=a.pdf`, upload)
  ).json();
  const { body } = await writes(chat, { attachments: [ref] });
  expect((await (await desk.caseById(body.caseId)).messages())[0].attachments).toMatchObject([
    { name: "a.pdf" },
  ]);
});

it("goes back to an earlier case when staff have written there since", async () => {
  const first = await closedChat("flo");
  let latest = first.caseId;
  for (let more = 0; more < 4; more++) {
    latest = (await writes(first, { text: "One more thing." })).body.caseId;
    await staffAnswerAndClose(latest);
    expect((await chatOf("flo")).caseId).toBe(latest);
  }
  await staffAnswerAndClose(first.caseId, "We found your lamp.");
  expect((await textsIn(await chatOf("flo"))).at(-1)).toBe("We found your lamp.");
});

it("starts afresh after the customer was erased", async () => {
  const first = await closedChat("gil");
  await desk.ok("DELETE", "/v1/customers/gil");
  expect((await writes(first, { text: "Hello?" })).status).toBe(410);
  expect(await textsIn(await chatOf("gil"))).toEqual([]);
});

it("still reopens a closed case that is in no chat", async () => {
  const hal = await desk.openCase({ customerId: "hal" });
  await hal.close();
  await writes({ caseId: hal.id, token: hal.token }, { text: "Hello again." });
  expect((await hal.view()).status).not.toBe("closed");
  expect(await casesOf("hal")).toHaveLength(1);
});

it.each([{}, { customerId: "" }, { customerId: "ada", mode: "draft" }])("refuses %j", async (body) => {
  expect((await desk.api("POST", "/v1/chats", body)).status).toBe(422);
});
