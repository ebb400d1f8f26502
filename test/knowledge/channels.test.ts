import { beforeEach, expect, it } from "vitest";
import { Chatwoot } from "../channels/loopback/chatwoot.ts";
import { Post } from "../channels/loopback/post.ts";
import { Shop } from "../channels/loopback/shop.ts";
import { ADA, Zendesk } from "../channels/loopback/zendesk.ts";
import { useDeskWith } from "../channels/stories.ts";
import { call } from "../support/desk.ts";

const [shop, chatwoot, zendesk] = [new Shop(), new Chatwoot(), new Zendesk()];
const { desk } = useDeskWith([shop, chatwoot, zendesk], () => shop.vars());
const post = new Post(desk);
const SOURCE = { id: "returns", title: "Returns policy", url: "https://shop.example/returns" };
const QUESTION = "Can I return it?";

beforeEach(async () => {
  const channels = [
    { chatwoot: chatwoot.options() },
    { zendesk: zendesk.options() },
    { email: post.options() },
  ];
  await desk.deploy({ knowledge: true, channels });
  const { id, ...article } = SOURCE;
  await desk.ok("PUT", `/v1/articles/${id}`, { ...article, body: "You have 30 days." });
  desk.script(call("read_articles", { ids: ["returns"] }), { text: "Yes, for 30 days.", cites: ["returns"] });
});

it.each([
  ["Chatwoot", () => chatwoot.customerWrites(QUESTION), () => chatwoot.replies()],
  ["Zendesk", () => zendesk.writes(ADA, QUESTION), () => zendesk.replies()],
  ["mail as text", () => post.delivers(QUESTION), () => post.sent.map(({ text }) => text)],
  ["mail as HTML", () => post.delivers(QUESTION), () => post.sent.map(({ html }) => html)],
])("sends a reply's sources through %s", async (_, ask, replies) => {
  await ask();
  await expect.poll(replies).toEqual([expect.stringContaining("Yes, for 30 days.")]);
  expect(replies()[0]).toContain(SOURCE.title);
  expect(replies()[0]).toContain(SOURCE.url);
  await Promise.all([chatwoot.quiet(), zendesk.quiet()]);
});

it("sends them to WEBHOOK_URL as data", async () => {
  await shop.sends({ text: QUESTION });
  await expect
    .poll(() => shop.received)
    .toMatchObject([{ data: { text: "Yes, for 30 days.", sources: [SOURCE] } }]);
});
