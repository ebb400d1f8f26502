// Mail as different clients write it. It runs on workerd, because that is whose decoders read each charset.
import { beforeEach, expect, it } from "vitest";
import { Post, SUPPORT } from "./loopback/post.ts";
import { PHOTO } from "./loopback/server.ts";
import { useDeskWith } from "./stories.ts";

const { desk } = useDeskWith([]);
const post = new Post(desk);
beforeEach(() => desk.deploy({ channels: [{ email: post.options() }] }));

const part = (type: string, content: string | Buffer) =>
  `Content-Type: ${type}\nContent-Transfer-Encoding: base64\n\n${Buffer.from(content).toString("base64")}\n`;
const text = (words: string, more = "") => part(`text/plain; charset=utf-8${more}`, words);
const html = (markup: string) => part("text/html; charset=utf-8", markup);
const multipart = (kind: string, ...parts: string[]) =>
  `Content-Type: multipart/${kind}; boundary=${kind}\n\n${parts.map((each) => `--${kind}\n${each}`).join("")}--${kind}--\n`;

/** The customer's message as the case stores it. */
async function stored(body: string) {
  await desk.mail(`From: ada@example.com\nSubject: Lamp\n${body}`, "ada@example.com", SUPPORT);
  await expect.poll(() => post.sent).toHaveLength(1);
  await expect.poll(() => desk.list("/v1/cases")).toHaveLength(1);
  const [{ id }] = await desk.list<{ id: string }>("/v1/cases");
  return (await (await desk.caseById(id)).messages())[0];
}

it.for([
  ["iso-2022-jp", "1b24424a5636621b2842", "返金"],
  ["shift_jis", "95d48be0", "返金"],
  ["gb2312", "cdcbbfee", "退款"],
  ["big5", "b068b4da", "退款"],
  ["ks_c_5601-1987", "c8afbad2", "환불"],
  ["koi8-r", "f7cfdad7d2c1d4", "Возврат"],
  ["iso-8859-8-i", "e4e7e6f8", "החזר"],
  ["iso-8859-1", "34352080", "45 €"],
])("reads %s", async ([charset, hex, words]) => {
  expect((await stored(part(`text/plain; charset=${charset}`, Buffer.from(hex, "hex")))).text).toBe(words);
});

it("joins flowed lines, and masks a card's number that was wrapped", async () => {
  const flowed = text("Please refund \nit to 4242 4242 \n4242 4242.\n\n-- \nAda", "; format=flowed");
  expect((await stored(flowed)).text).toBe("Please refund it to [card ending 4242].\n\n-- \nAda");
});

it.for([
  ["text", text("Use 4242 4242 4242 4242<tel:4242%204242%204242%204242> please")],
  ["HTML", html('Use <a href="tel:4242424242424242">4242 4242 4242 4242</a> please')],
  ["HTML, in part", html('Use <a href="tel:424242424242">4242 4242 4242</a> 4242 please')],
])("masks a card's number that a phone has made a link of, in %s", async ([, body]) => {
  expect((await stored(body)).text).toBe("Use [card ending 4242] please");
});

it("keeps the words on both sides of a photo from Apple Mail", async () => {
  const body = multipart("mixed", text("Before"), part("image/png; name=lamp.png", PHOTO), text("After"));
  expect(await stored(body)).toMatchObject({ text: "Before\nAfter", attachments: [{ name: "lamp.png" }] });
});

it("shows a picture that was pasted into the HTML", async () => {
  const pasted = html(`<p>I get this:</p><img src="data:image/png;base64,${PHOTO.toString("base64")}">`);
  expect(await stored(pasted)).toMatchObject({
    text: "I get this:\n\n[image]",
    attachments: [{ name: "pasted.png" }],
  });
});

it("names Outlook's winmail.dat, which it cannot open", async () => {
  const packed = part("application/ms-tnef; name=winmail.dat", Buffer.from("789f3e220100", "hex"));
  expect((await stored(multipart("mixed", text("See the photo."), packed))).text).toBe(
    "See the photo.\n\n[Attached, but could not be opened: winmail.dat]",
  );
});

it("keeps an invitation as a file", async () => {
  const invitation = part("text/calendar; method=REQUEST", "BEGIN:VCALENDAR\nSUMMARY:Call\nEND:VCALENDAR");
  expect(await stored(multipart("alternative", text("Call?"), html("Call?"), invitation))).toMatchObject({
    text: "Call?",
    attachments: [{ mediaType: "text/plain" }],
  });
});
