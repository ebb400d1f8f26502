import { type Client, createClient } from "caseboard/client";
import { TEAM, type Turn, visitor } from "./visitors.ts";

/**
 * Plays one visitor's case through the public API, from its opening to wherever their story leaves it.
 * `send` reaches the API, and `key` is the service key.
 */
export async function playVisitor(
  number: number,
  key: string,
  send: typeof fetch,
  photo: Blob,
): Promise<void> {
  const as = (token: string): Client => createClient({ token, fetch: send });
  const shop = as(key);
  const { turns, ...opening } = visitor(number);
  const { id } = await shop.request<{ id: string }>("POST", "/v1/cases", { body: opening });

  async function play(turn: Turn): Promise<unknown> {
    if ("says" in turn) {
      const file = turn.photo && (await shop.case(id).upload(new File([photo], "lamp.png")));
      const body = { text: turn.says, attachments: file && [file.ref] };
      return shop.request("POST", `/v1/cases/${id}/messages`, { body, query: { wait: 60 } });
    }
    const person = { name: turn.by, role: TEAM[turn.by as keyof typeof TEAM] };
    const desk = as((await shop.request<{ token: string }>("POST", "/v1/tokens", { body: person })).token);
    if ("replies" in turn) return desk.case(id).send(turn.replies);
    if ("holds" in turn) return desk.case(id).placeRule({ text: turn.holds });
    if (turn.does === "handoff") return desk.case(id).handOff();
    if (turn.does === "close") return desk.case(id).close();
    const [card] = (await desk.approvals({ caseId: id })).items;
    return card && desk.decide(card.id, turn.does);
  }
  for (const turn of turns) await play(turn);
}
