import type { createCaseboard } from "caseboard";
import { withLag } from "./past.ts";
import { playVisitor } from "./play.ts";

type Worker = ReturnType<typeof createCaseboard>["worker"];

/**
 * `POST /demo/visitors/7` plays the seventh made-up customer, with the body as their photo. It acts with the
 * service key and under other people's names, so it answers only a supervisor, and only with the scripted model.
 */
export function withCrowd(worker: Worker): Worker {
  return {
    ...worker,
    async fetch(request, env, context) {
      const number = /^\/demo\/visitors\/(\d{1,9})$/.exec(new URL(request.url).pathname)?.[1];
      const isScripted = URL.parse(env.ANTHROPIC_BASE_URL ?? "")?.hostname === "127.0.0.1";
      if (!number || request.method !== "POST" || !isScripted) return worker.fetch(request, env, context);

      const lag = { ms: 0 };
      const send: typeof fetch = async (path, init) =>
        worker.fetch(new Request(new URL(String(path), request.url), init), withLag(env, lag), context);
      const photo = await request.blob();
      const session = await send("/v1/session", {
        headers: { authorization: request.headers.get("authorization") ?? "" },
      });
      const { role = "" } = await session.json<{ role?: string }>();
      if (!["supervisor", "service"].includes(role))
        return new Response(null, { status: session.ok ? 403 : 401 });
      await playVisitor(Number(number), env.CASEBOARD_KEY ?? "", send, photo, lag);
      return new Response(null, { status: 204 });
    },
  };
}
