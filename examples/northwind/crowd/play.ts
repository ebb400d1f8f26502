import { type Client, createClient } from "caseboard/client";
import type { Lag } from "./past.ts";
import { TEAM, type Turn, visitor } from "./visitors.ts";

const MINUTE_MS = 60_000;

/**
 * Plays one visitor's case through the public API, from its opening to wherever their story leaves it.
 * `send` reaches the API, and `key` is the service key. `lag` is moved as the story's time passes.
 */
export async function playVisitor(
  number: number,
  key: string,
  send: typeof fetch,
  photo: Blob,
  lag: Lag = { ms: 0 },
): Promise<void> {
  const as = (token: string): Client => createClient({ token, fetch: send });
  const shop = as(key);
  const { turns, minutesAgo, staffMinutes, ...opening } = visitor(number);
  lag.ms = minutesAgo * MINUTE_MS;
  const { id, token } = await shop.request<{ id: string; token: string }>("POST", "/v1/cases", {
    body: opening,
  });

  async function play(turn: Turn): Promise<unknown> {
    if ("says" in turn) {
      const file = turn.photo && (await shop.case(id).upload(new File([photo], "lamp.png")));
      const body = { text: turn.says, attachments: file && [file.ref] };
      return shop.request("POST", `/v1/cases/${id}/messages`, { body, query: { wait: 60 } });
    }
    if ("rates" in turn)
      return as(token).request("POST", `/v1/cases/${id}/rating`, { body: { score: turn.rates } });
    lag.ms = Math.max(0, lag.ms - staffMinutes * MINUTE_MS);
    const person = { name: turn.by, role: TEAM[turn.by as keyof typeof TEAM] };
    const desk = as((await shop.request<{ token: string }>("POST", "/v1/tokens", { body: person })).token);
    if ("replies" in turn) return desk.case(id).send(turn.replies);
    if ("holds" in turn) return desk.case(id).placeRule({ text: turn.holds });
    if ("edits" in turn) {
      const [draft] = (await desk.approvals({ caseId: id })).items;
      const body = { decision: "approve", text: turn.edits };
      return draft && desk.request("POST", `/v1/approvals/${encodeURIComponent(draft.id)}`, { body });
    }
    if (turn.does === "handoff") return desk.case(id).handOff();
    if (turn.does === "close") return desk.case(id).close();
    const [card] = (await desk.approvals({ caseId: id })).items;
    return card && desk.decide(card.id, turn.does);
  }
  try {
    for (const turn of turns) await play(turn);
  } finally {
    lag.ms = 0;
    // Any request has the case set its alarm again, by the clock as it is now.
    await shop.request("GET", `/v1/cases/${id}`);
  }
}
