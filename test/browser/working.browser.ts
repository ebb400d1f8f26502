// The queue, the search, the rules and the team, as a support lead uses them.
import { expect, it } from "vitest";
import { button, delayNext, follow, inspect, link, photo, press, sees, useSite } from "./support.ts";

const site = useSite("test/browser/project");

const subjectsIn = (page, name) =>
  page.getByRole("region", { name, exact: true }).locator("strong").allInnerTexts();
const ruleBy = async (name, body) => site.api("POST", "/v1/rules", body, await site.token({ name }));

it("puts the longest wait first, says who has each case, and has a view of one's own", async () => {
  const cases = {};
  for (const subject of ["First", "Second", "Third"]) {
    cases[subject] = await site.openCase({ subject });
    await cases[subject].says("call hand_off");
  }
  await cases.First.says("Anyone there?");
  const [sam, kim] = [await site.at("inbox"), await site.at(`case?id=${cases.Second.id}`, "Kim", "staff")];
  await expect.poll(() => subjectsIn(sam, "Needs a person")).toEqual(["First", "Second", "Third"]);
  await link(sam, /Second.*Waiting for a person/).waitFor();

  await press(kim, "Take over");
  await link(sam, /Second.*With Kim.*waiting/).waitFor();
  await kim.getByLabel("Reply to the customer").fill("I am here.");
  await kim.keyboard.press("Control+Enter");
  await expect.poll(() => subjectsIn(sam, "Needs a person")).toEqual(["First", "Third"]);
  await press(kim, "Assign");
  await press(kim, "Sam");
  await sees(kim, "Kim assigned the case to Sam");
  await follow(sam, "Mine");
  await expect.poll(() => subjectsIn(sam, "Mine")).toEqual(["Second"]);
});

it("shows an old case that was just closed or reopened on top, and keeps its reader's place", async () => {
  const old = await site.openCase({ subject: "The old one" });
  for (let number = 0; number < 55; number++)
    await site.api("POST", `${(await site.openCase({ subject: `Case ${number}.` })).path}/close`);
  await site.api("POST", `${old.path}/close`);
  const sam = await site.at("inbox?view=closed");
  await expect.poll(async () => (await subjectsIn(sam, "Closed"))[0]).toBe("The old one");
  await press(sam, "Show more");
  await link(sam, "Case 1.").scrollIntoViewIfNeeded();
  const before = await link(sam, "Case 1.").boundingBox();
  await follow(sam, "Case 1.");
  await button(sam, "Reopen").waitFor();
  await sam.goBack();
  await expect.poll(() => link(sam, "Case 1.").boundingBox()).toEqual(before);
  await sam.keyboard.press("Enter");
  await press(sam, "Resume the agent");
  await button(sam, "Take over").waitFor();
  await follow(sam, "Inbox");
  await follow(sam, /^Waiting for the customer$/);
  await expect.poll(() => subjectsIn(sam, "Waiting for the customer")).toEqual(["Case 1."]);
});

it("names a case that opened with a photo, opens the photo whole, and signals messages below the fold", async () => {
  const ada = await site.openCase();
  const sam = await site.at("inbox");
  const { buffer } = await photo(sam, "lamp.png");
  const headers = { authorization: `Bearer ${ada.token}` };
  await fetch(`${site.url}${ada.path}/attachments?name=lamp.png`, { method: "POST", headers, body: buffer });
  await site.api("POST", `${ada.path}/messages?wait=60`, { attachments: ["a1"] });
  await follow(sam, "Sent a file: lamp.png");
  await press(sam, "lamp.png");
  await press(sam, "Show at full size");
  await expect.poll(() => sam.getByAltText("Fit to the screen").boundingBox()).toMatchObject({ width: 240 });
  await inspect(sam, "photo");
  await sam.keyboard.press("Escape");

  await ada.says("A long story.\n".repeat(60));
  const thread = sam.getByRole("region", { name: "Conversation" });
  await sam.reload();
  await sees(thread, "A long story.");
  // The photo above arrives after the thread has been scrolled to its end, and must not push that out of view.
  await expect.poll(() => thread.getByAltText("lamp.png").evaluate((image) => image.naturalWidth)).toBe(240);
  await expect
    .poll(() => thread.evaluate((pane) => pane.scrollHeight - pane.scrollTop - pane.clientHeight))
    .toBeLessThan(2);
  await thread.evaluate(
    (pane) =>
      new Promise((resolve) => {
        pane.addEventListener("scroll", () => pane.scrollTop === 0 && resolve());
        pane.scrollTo(0, 0);
      }),
  );
  await ada.says("And one more thing.");
  await sam.getByRole("button", { name: /\d new messages/ }).click();
  await sam.getByRole("button", { name: /new message/ }).waitFor({ state: "detached" });
});

it("finds cases by their words, subject and metadata, in any letter case, between dates", async () => {
  await (await site.openCase({ subject: "A lamp" })).says("Order 4417 is BROKEN.");
  const chair = await site.openCase({ subject: "Über einen Stuhl", metadata: { order: 4417 } });
  await site.api("POST", `${chair.path}/close`);
  await site.webhook("message.created", {
    conversationId: "1",
    messageId: "1",
    name: "Zoë Ball",
    text: "Hi.",
  });
  await site.openCase({ subject: "Something else" });
  const sam = await site.at("inbox");
  async function found(text) {
    await sam.getByLabel("Search cases").fill(text);
    await press(sam, "Find");
    return () => subjectsIn(sam, "Found");
  }
  await expect.poll(await found("4417")).toEqual(["Über einen Stuhl", "A lamp"]);
  await expect.poll(await found("my broken 4417")).toEqual(["A lamp", "Über einen Stuhl"]);
  await link(sam, /Stuhl.*Has 4417 but not “my”, “broken”/).waitFor();
  await inspect(sam, "search");
  await follow(sam, /^Closed$/);
  await expect.poll(() => subjectsIn(sam, "Closed")).toEqual(["Über einen Stuhl"]);
  await follow(sam, /^Found$/);
  await found("zoe");
  await link(sam, /Zoë Ball \(not signed in\) · Standard/).waitFor();
  await expect.poll(await found("ÜBER")).toEqual(["Über einen Stuhl"]);
  await sam.getByLabel("to", { exact: true }).fill("2020-01-01");
  await found("4417");
  await sees(sam, "No case matches.");
  await sam.getByLabel("to", { exact: true }).fill(await sam.evaluate("new Date().toLocaleDateString('sv')"));
  await expect.poll(await found("4417")).toHaveLength(2);
});

it("lets staff throw the stop switch, shows it on every screen, and lets only a supervisor lift it", async () => {
  const ada = await site.openCase();
  await ada.says("Refund $60 on 1");
  const [tim, sam] = [await site.at("inbox", "Tim", "staff"), await site.at(`case?id=${ada.id}`)];
  await press(tim, "Stop all writes");
  await press(tim, "Stop them now");
  await sees(sam, "All writes are stopped. Tim stopped them");
  for (const [screen, content] of [
    ["Approvals", "Only a supervisor can approve this."],
    ["Rules", "In Tim's words"],
    ["Team", "Supervisor, given access"],
  ]) {
    await follow(tim, screen);
    await tim.getByRole("heading", { name: screen, level: 1 }).waitFor();
    await sees(tim, "All writes are stopped.");
    await sees(tim, content);
    expect(
      await tim
        .getByRole("button", { name: /^(Lift|Release|Edit|Revoke|Remove|Approve)/, disabled: false })
        .count(),
    ).toBe(0);
  }
  await inspect(sam, "stopped");
  await press(sam, "Lift the stop");
  await press(sam, "Let writes run again");
  await tim.getByText("All writes are stopped.", { exact: true }).waitFor({ state: "detached" });

  await follow(sam, "Team");
  await press(sam.getByRole("listitem").filter({ hasText: "Tim" }), "Revoke");
  await press(sam, "Revoke their tokens");
  await sees(sam, "Revoked by Sam");
  await sees(tim, "was revoked");
  await site.expectProblems(/status of 401/);
});

it("signs in through the project's own login, and keeps no token in the browser", async () => {
  const desk = await site.open("/console/");
  await desk.getByRole("heading", { name: "Sign in" }).waitFor();
  await desk.context().addCookies([{ name: "login", value: "Noor", url: site.url }]);
  await desk.reload();
  await sees(desk.locator(".who"), "Noor");
  expect(await desk.evaluate("localStorage.length")).toBe(0);

  // As when the short-lived token runs out: the console gets another, and stays where it is.
  await Promise.all([
    desk.waitForResponse("**/console/session"),
    site.api("DELETE", "/v1/staff/Noor/tokens"),
  ]);
  await follow(desk, /^Team/);
  await sees(desk.getByRole("listitem").filter({ hasText: "Noor" }), "Staff, given access");
  await site.expectProblems(/status of 401/);
  await press(desk, "Sign out");
  await press(desk, "Use your company's login");
  await sees(desk.locator(".who"), "Noor");
});

it("keeps shop-wide rules on top, searches rules, and warns of a customer id that has no case", async () => {
  await ruleBy("Alice", { text: "Be brief.", guard: null });
  for (let order = 100; order < 125; order++)
    await ruleBy("Bob", {
      text: order === 100 ? "Für Zoë." : "Hold it.",
      customerId: `c${order}`,
      guard: { tool: "refund", where: { order_id: `${order}` } },
    });
  const sam = await site.at("rules");
  await sees(sam, "Hold it.");
  await sees(sam.locator(".rule").first(), "Be brief.");
  await sam.getByLabel("Search rules").fill("ZOE 100");
  await expect.poll(() => subjectsIn(sam, "In force")).toEqual(["Für Zoë."]);
  await press(sam, "Release");
  await press(sam, "Release for good");
  await sees(sam, "None matches.");
  await sam.getByLabel("Search rules").fill("the rule about #100");
  await sam.reload();
  await expect.poll(() => subjectsIn(sam, "Released and expired")).toEqual(["Für Zoë."]);
  await sam.getByLabel("Search rules").fill("");

  await sam.getByLabel("Tell the agent").fill("No refunds.");
  await sam.getByLabel("Customer id").fill("adda");
  await press(sam, "Place rule");
  await sees(sam, "No case has the customer id “adda”");
  expect((await site.api("GET", "/v1/rules?customerId=adda")).items).toEqual([]);
  await press(sam, "Place it anyway");
  await sees(sam, "Placed for adda");
});

it("takes money as money, offers choices, and says what is wrong in plain words", async () => {
  const { id } = await ruleBy("Alice", { text: "No big refunds.", guard: { tool: "refund" } });
  const sam = await site.at("rules");
  await press(sam, "Edit");
  async function add(label) {
    await press(sam, "Add a condition");
    await sam.getByLabel("Field", { exact: true }).last().selectOption({ label });
    return sam.getByLabel("Value").last();
  }
  await (await add("To")).selectOption("voucher");
  await (await add("Order id")).fill("4417, 4418");
  const amount = await add("Amount");
  for (const [typed, read] of [
    ["30.00", "30.00"],
    ["$1,250.5", "1,250.50"],
    ["1.250,50 €", "1,250.50"],
    ["30,5", "30.50"],
    ["30", "30.00"],
  ]) {
    await amount.fill(typed);
    await sees(sam, `amount is above ${read}`);
  }
  await amount.fill("1.250");
  await sees(sam, "can be read in two ways");
  await amount.fill("30.00");
  await sam.getByLabel("Expires").fill("2020-01-01T10:00");
  await press(sam, "Save");
  expect(await sam.getByRole("alert").innerText()).toBe(
    "That time has passed, so the rule would hold nothing.",
  );
  await site.expectProblems(/status of 422/);
  await inspect(sam, "rule-editor");
  await sam.getByLabel("Expires").fill("");
  await press(sam, "Save");
  await button(sam, "Edit").waitFor();
  expect((await site.api("GET", `/v1/rules/${id}`)).guard.where).toEqual({
    to: "voucher",
    order_id: ["4417", "4418"],
    amount_cents: { gt: 3_000 },
  });
});

it("takes yen as yen, and warns of a value that a check may never match", async () => {
  const guard = { tool: "refund", where: { order_id: "#4417", amount_cents: { gt: 3_000 } } };
  const until = { tool: "check_address", result: { verified: true } };
  const { id } = await ruleBy("Alice", { text: "No big refunds.", guard, until });
  const sam = await site.at("rules");
  await sees(sam, "Only a check of exactly “#4417” releases this rule.");
  await press(sam, "Edit");
  await sees(sam, "30.00 here is ¥3,000");
  await sam.getByLabel("Value").nth(1).fill("¥5,000");
  await sees(sam, "Say which currency it is in.");
  await press(sam.getByRole("group", { name: "Only when" }), "Add a condition");
  await sam.getByLabel("Field", { exact: true }).nth(2).selectOption({ label: "Currency" });
  await sam.getByLabel("Value").nth(2).fill("jpy");
  await sees(sam, "amount is above 5,000, and currency is jpy");
  await sam.getByLabel("Released by").selectOption("");
  await press(sam, "Save");
  await button(sam, "Edit").waitFor();
  expect((await site.api("GET", `/v1/rules/${id}`)).guard.where.amount_cents).toEqual({ gt: 5_000 });
});

it("mends a typo without touching the guard or the release, and credits the words to whoever wrote them", async () => {
  const guard = { tool: "refund", where: { order_id: "4417", amount_cents: { gt: 3_000 } } };
  const until = { tool: "check_address", result: { verified: true } };
  const { id } = await ruleBy("Alice", { text: "Hold teh refund.", guard, until });
  const bob = await site.at("rules", "Bob");
  await sees(
    bob,
    "Released when “check address” answers that verified is true, in a call where order id is 4417.",
  );
  await press(bob, "Edit");
  await bob.getByLabel("The rule, in words").fill("Hold the refund.");
  await bob.getByLabel("The guard still fits the new words").check();
  // The card shows what was saved, however long the list takes to be read again.
  const list = await delayNext(bob, "GET", /\/v1\/rules\?/);
  await press(bob, "Save");
  await sees(bob, "In Bob's words");
  list.release();
  expect(await site.api("GET", `/v1/rules/${id}`)).toMatchObject({ state: "enforced", guard, until });
  await bob.getByText("History").click();
  await sees(bob, /Placed by Alice, .*\d:\d\d:\d\d/);
  await sees(bob, /Edited by Bob/);
  await sees(bob, "Words: Hold teh refund. → Hold the refund.");
  await inspect(bob, "rule-history");

  // New words alone leave the rule unconfirmed, since its guard may be about another order.
  await press(bob, "Edit");
  await bob.getByLabel("The rule, in words").fill("Hold the refund on 5208.");
  await inspect(bob, "rule-reworded");
  // A change to the effect alone says nothing of which order is held.
  await bob.getByLabel("Effect").selectOption("approve");
  await press(bob, "Save");
  expect(await bob.locator(".fate input:invalid").count()).toBe(1);
  await press(bob, "Cancel");
  await press(bob, "Edit");
  await bob.getByLabel("The rule, in words").fill("Hold the refund on 5208.");
  await press(bob, "Save");
  await sees(bob.locator(".rule .badge"), "Unconfirmed");
  await sees(bob, "Proposed:");
  await sees(bob, "Still enforced: Refuse “refund” when order id is 4417, and amount is above 30.00.");
});

it("sets a limit on a total in money, and keeps it through another edit", async () => {
  const { id } = await ruleBy("Alice", { text: "At most $200 a week.", guard: { tool: "refund" } });
  const sam = await site.at("rules");
  await press(sam, "Edit");
  await sam.getByRole("checkbox", { name: "Pay" }).waitFor();
  await sam.getByLabel("Only once a total is passed").check();
  await sam.getByLabel("Allow at most").fill("-5");
  await press(sam, "Save");
  expect(await sam.getByRole("alert").innerText()).toBe(
    "The limit on the total cannot be used as it is. Please check it.",
  );
  await site.expectProblems(/status of 422/);
  await sam.getByLabel("Allow at most").fill("$200");
  await sam.getByLabel("In any").selectOption("7 days");
  await inspect(sam, "rule-total");
  await press(sam, "Save");
  await sees(sam.locator(".rule"), "if it would take one customer's total amount past 200.00 in 7 days");
  await press(sam, "Edit");
  await sam.getByLabel("Effect").selectOption("approve");
  await press(sam, "Save");
  await sees(sam.locator(".rule"), "Ask a person before");
  const total = { of: "amount_cents", gt: 20_000, per: "customer", hours: 168 };
  expect((await site.api("GET", `/v1/rules/${id}`)).guard.total).toEqual(total);
});

it("has a box for what the customer may hear, and publishes a model's proposal for it only when it is confirmed", async () => {
  const sam = await site.at("rules");
  await sam.getByLabel("Applies to").selectOption("all");
  await sam.getByLabel("Tell the agent").fill("The warehouse has flooded.");
  await sam.getByLabel("What the customer may be told").fill("Deliveries are three days late.");
  await sam.getByLabel("Guidance only").check();
  await press(sam, "Place rule");
  await sees(sam.locator(".rule"), "The customer may be told: Deliveries are three days late.");

  const { id } = await ruleBy("Alice", { text: "Cancel nothing. Tell them: We are checking." });
  await sees(sam, "Once it is confirmed, the customer may be told: We are checking.");
  await sees(sam, "Every write needs approval until a supervisor confirms Alice's rule");
  await inspect(sam, "rule-message");
  expect((await site.api("GET", `/v1/rules/${id}`)).tellCustomer).toBeNull();
  await press(sam, "Confirm guard");
  await sees(sam, "The customer may be told: We are checking.");
});

it("shows a card's total as money, and keeps it up to date", async () => {
  const total = { of: "amount_cents", gt: 10_000, per: "customer", hours: 24 };
  await ruleBy("Alice", {
    text: "Ask about large days.",
    guard: { tool: "refund", total, effect: "approve" },
  });
  const [ada, other] = [
    await site.openCase({ customerId: "ada" }),
    await site.openCase({ customerId: "ada" }),
  ];
  await ada.says("Refund $110 on 1");
  await other.says("Refund $25 on 2");
  const sam = await site.at(`case?id=${ada.id}`);
  const card = sam.locator(".approval");
  await sees(card, "total amount in 24 hours comes to $110.00. The limit is $100.00.");

  await site.api("POST", `/v1/approvals/${other.id}.p1`, { decision: "approve" });
  await sees(card, "comes to $135.00. The limit is $100.00. It came to $110.00 when this was asked");
  await press(sam, "Approve");
  await press(sam, "Next card");
  await sees(card, "The total that a rule counts: $110.00 → $135.00");
  await sees(card, "comes to $135.00");
  expect(await card.innerText()).not.toMatch(/\d{5}/);
  await inspect(sam, "card-total");
});

it("says which writes a rule cannot hold, and which cases wait on it", async () => {
  await ruleBy("Alice", { text: "Leave 4417 alone.", guard: { tool: "*", where: { order_id: "4417" } } });
  await (await site.openCase({ subject: "Held" })).says("Refund $60 on 4417");
  const sam = await site.at("rules");
  await sees(sam, /It cannot hold:.*Ship/);
  await follow(sam, "case 1");
  await sees(sam, "Held by Alice's rule: Leave 4417 alone.");
});

it("dismisses private notes that restrict nothing, on a card or many at once", async () => {
  const note = (messageId) =>
    site.webhook("note.created", {
      conversationId: "notes",
      customerId: "ada",
      messageId,
      text: `Rang ${messageId}, no answer.`,
    });
  const { caseId } = await note("once");
  const sam = await site.at(`case?id=${caseId}`);
  await site.api("POST", `/v1/cases/${caseId}/messages?wait=60`, { text: "Refund $60 on 1" });
  const card = sam.getByRole("region", { name: "Cards" });
  await press(card, "Not a rule");
  await button(card, "Not a rule").waitFor({ state: "detached" });

  await Promise.all([note("twice"), note("again")]);
  await follow(sam, "Rules");
  await expect.poll(() => sam.getByText("Restricts nothing", { exact: true }).count()).toBe(2);
  await press(sam, "Review them");
  await sam.getByRole("dialog").waitFor();
  await inspect(sam, "notes");
  await press(sam, "Dismiss 2 notes");
  await expect.poll(async () => (await site.api("GET", "/v1/rules?inForce=true")).items).toEqual([]);
});

it("fills every form at /docs with an example that works", async () => {
  const ada = await site.openCase({ customerId: "ada" });
  const bo = await site.openCase();
  await bo.says("Refund $60 on 1");
  const ids = {
    cases: ada.id,
    approvals: `${bo.id}.p1`,
    rules: (await ruleBy("Alice", { text: "Ask.", guard: null })).id,
  };
  const docs = await site.open("/docs");
  await docs.locator("api-request textarea").first().waitFor();
  const forms = await docs
    .locator("api-request")
    .evaluateAll((all) =>
      all.map(({ method, path, shadowRoot }) => [
        method,
        path,
        shadowRoot.querySelector("textarea.request-body-param-user-input")?.value,
      ]),
    );
  // Only a model makes a suggestion, so there is none to decide here, and a repair or a restore takes more than one call.
  const examples = forms.filter(
    ([, path, body]) => body && /^\/v1\/(?!suggestions|repair|restore)/.test(path),
  );
  expect(examples.length).toBeGreaterThan(9);
  for (const [method, path, body] of examples) {
    expect(body, path).not.toMatch(/"(A+|string|property1)"/i);
    await site.api(
      method.toUpperCase(),
      path.replace("{id}", ids[path.split("/")[2]] ?? "example"),
      JSON.parse(body),
    );
  }
  await site.api("PATCH", "/v1/desk", { mode: null, hours: null });
});

it("briefs whoever takes a case in words, with no JSON", async () => {
  const ada = await site.openCase();
  await ada.says("Refund $60 on 4417");
  await ada.says("call hand_off");
  const brief = (await site.at(`case?id=${ada.id}`)).getByRole("region", { name: "Handoff" });
  await sees(brief, "Refund: order id 4417, amount");
  await sees(brief, "Sent for approval");
  expect(await brief.getByRole("list").last().innerText()).not.toMatch(/[{}"_]|Nothing/);
  expect((await ada.view()).handoff.brief).toContain("- refund (order id 4417, amount 60.00)");
});
