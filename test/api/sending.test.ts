import { expect, it, onTestFinished, vi } from "vitest";
import { advance, createClient, NO_CONVERSATION } from "../../src/client/index.ts";
import { useDesk } from "../support/desk.ts";
import { PHOTO } from "./support.ts";

const desk = useDesk();
const saidBy = async (handle) => (await handle.messages()).filter(({ author }) => author === "customer");

/** A client whose messages arrive, while their answers are lost until `mend` is called. */
function cutOff({ token }) {
  let isCut = true;
  async function lossy(url, init) {
    const response = await fetch(url, init);
    if (isCut && url.endsWith("/messages")) throw new TypeError("Failed to fetch");
    return response;
  }
  return { client: createClient({ url: desk.url, token, fetch: lossy }), mend: () => (isCut = false) };
}

it("stores a draft once when it is sent again after a failure, and again when it is typed anew", async () => {
  const ada = await desk.openCase();
  const { client, mend } = cutOff(ada);
  const send = () => client.case(ada.id).send("Refund it.", { files: [new File([PHOTO], "lamp.png")] });
  await expect(send()).rejects.toMatchObject({
    name: "ConnectionError",
    message: expect.stringContaining("Check your connection"),
  });
  mend();
  await send();
  expect(await saidBy(ada)).toMatchObject([{ text: "Refund it.", attachments: [{ ref: "a1" }] }]);
  await send();
  expect(await saidBy(ada)).toHaveLength(2);
});

it("stores a draft once when Send is pressed twice", async () => {
  const ada = await desk.openCase();
  const chat = createClient({ url: desk.url, token: ada.token }).case(ada.id);
  await Promise.all([chat.send("Refund it."), chat.send("Refund it.")]);
  expect(await saidBy(ada)).toHaveLength(1);
});

it("names the file that was refused", async () => {
  const ada = await desk.openCase();
  const files = [new File([PHOTO], "lamp.png"), new File(["\0\0"], "order.zip")];
  const error = await createClient({ url: desk.url, token: ada.token })
    .case(ada.id)
    .send("Here.", { files })
    .catch((thrown) => thrown);
  expect(error.message).toMatch(/^order\.zip: .*PDF/);
  expect(error.file).toBe(files[1]);
});

it.each([
  ["the server", { token: "t", fetch: () => new Promise(() => {}) }],
  ["the site that hands out tokens", { refreshToken: () => new Promise(() => {}) }],
])("gives up on a message when %s never answers", async (_, options) => {
  vi.useFakeTimers();
  onTestFinished(() => vi.useRealTimers());
  const failure = createClient({ url: desk.url, ...options })
    .case("case_1")
    .send("Hello?")
    .catch(({ name }) => name);
  await vi.advanceTimersByTimeAsync(90_000);
  vi.useRealTimers();
  expect(await failure).toBe("ConnectionError");
});

it("says that a person is there only once one has written, in this handoff", () => {
  const status = (to) => ({ type: "status.changed", status: to });
  const from = (author) => ({ type: "message.created", author });
  const after = (...events) => events.reduce(advance, NO_CONVERSATION).withPerson;
  expect(after(from("agent"), status("handed_off"), from("customer"))).toBe(false);
  expect(after(status("handed_off"), from("staff"), from("customer"))).toBe(true);
  expect(after(from("staff"), status("handed_off"))).toBe(true);
  expect(after(from("staff"), status("handed_off"), status("waiting"), status("handed_off"))).toBe(false);
});
