import { expect, it } from "vitest";
import { useDesk } from "../support/desk.ts";

const desk = useDesk();
const rates = ({ id, token }, body, headers?) =>
  desk.api("POST", `/v1/cases/${id}/rating`, body, { token, headers });

it("keeps a closed case's rating, without reopening it or waking the agent", async () => {
  const ada = await desk.openCase({ message: "Hello." });
  await ada.settled();
  await ada.close();
  const calls = desk.simulator.calls.length;
  const rating = { score: 4, comment: "Quick." };
  expect(await rates(ada, rating)).toMatchObject({ status: 200, body: rating });
  expect(await ada.view()).toMatchObject({ status: "closed", rating });
  expect(desk.simulator.calls).toHaveLength(calls);
  const { items } = await desk.ok("GET", `/v1/cases/${ada.id}/events`, undefined, { token: ada.token });
  expect(items.at(-1)).toMatchObject({ type: "case.rated", ...rating });
});

it("lets a customer change their mind, and a late repeat does not change it back", async () => {
  const ada = await desk.openCase();
  await rates(ada, { score: 1 }, { "idempotency-key": "first" });
  await rates(ada, { score: 5 });
  await rates(ada, { score: 5, comment: " " });
  expect((await rates(ada, { score: 1 }, { "idempotency-key": "first" })).body).toEqual({ score: 5 });
  expect((await ada.events("case.rated")).map(({ score }) => score)).toEqual([1, 5]);
});

it.each([{}, { score: 0 }, { score: 6 }, { score: 4.5 }, { score: 3, comment: "x".repeat(2_001) }])(
  "refuses a rating that is out of range (%#)",
  async (body) => {
    const ada = await desk.openCase();
    expect((await rates(ada, body)).status).toBe(422);
    expect((await ada.view()).rating).toBeNull();
  },
);
