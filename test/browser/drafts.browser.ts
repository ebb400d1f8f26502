import { expect, it } from "vitest";
import { button, delayNext, inspect, press, sees, useSite } from "./support.ts";

const site = useSite("test/browser/project");

async function drafted(customerId, text) {
  const customer = await site.openCase({ customerId, mode: "draft" });
  await customer.says(`say ${text}`);
  const got = async () =>
    (await site.api("GET", `${customer.path}/messages`, undefined, customer.token)).items
      .filter(({ author }) => author !== "customer")
      .map((message) => message.text);
  return { ...customer, got };
}

const hasFocus = (locator) =>
  expect.poll(() => locator.evaluate((element) => element === document.activeElement)).toBe(true);

it("sends, edits and discards drafts from the keyboard alone, as staff", async () => {
  const customers = [
    await drafted("ada", "One."),
    await drafted("bo", "Two."),
    await drafted("cy", "Three."),
  ];
  const tim = await site.at("approvals", "Tim", "staff");
  await hasFocus(tim.getByLabel("The draft"));
  await inspect(tim, "draft");
  // Option+X types this letter on a Polish Mac, and must not discard the draft.
  await tim.getByLabel("The draft").dispatchEvent("keydown", { altKey: true, code: "KeyX", key: "ź" });
  async function decide(typed, keys, outcome, next?) {
    await hasFocus(tim.getByLabel("The draft"));
    await tim.keyboard.press("Control+End");
    await tim.keyboard.type(typed);
    await tim.keyboard.press(keys);
    await sees(tim.locator(".fate"), `${outcome} by Tim`);
    if (!next) return;
    await hasFocus(button(tim, "Next case"));
    await tim.keyboard.press("Enter");
    await sees(tim, `Draft reply to ${next}`);
  }
  await decide("", "Control+Enter", "Sent as written", "bo");
  await decide(" Sorry!", "Control+Enter", "Edited and sent", "cy");
  await decide("", "Alt+x", "Discarded");
  expect(await Promise.all(customers.map(({ got }) => got()))).toEqual([["One."], ["Two. Sorry!"], []]);
});

it("keeps an edit whose draft was overtaken by the customer, or sent by a colleague", async () => {
  const ada = await drafted("ada", "First.");
  const [sam, kim] = [await site.at(`case?id=${ada.id}`), await site.at(`case?id=${ada.id}`, "Kim")];
  await kim.getByLabel("The draft").waitFor();
  await sam.getByLabel("The draft").fill("First, in my words.");
  await ada.says("say Second.");
  await sees(sam, "Your edit, which was not sent");
  await sam.reload();
  await sees(sam, "First, in my words.");
  await sees(sam.locator(".unsent"), "First.");
  await inspect(sam, "draft-overtaken");
  await press(sam, "Put it in my reply");
  expect(await sam.getByLabel("Reply to the customer").inputValue()).toBe("First, in my words.");

  await press(kim, "Next card");
  await sam.getByLabel("The draft").fill("Second, in my words.");
  const sending = await delayNext(sam, "POST", "**/v1/approvals/*");
  await press(sam, "Send draft");
  await sending.reached;
  await press(kim, "Send draft");
  await sees(sam.locator(".fate"), "Sent as written by Kim");
  sending.release();
  await sees(sam, "Your decision came too late");
  await sees(sam, "Second, in my words.");
  await site.expectProblems(/status of 409/);
  expect(await ada.got()).toEqual(["Second."]);
});
