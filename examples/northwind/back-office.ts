import type { createCaseboard, ToolEnv } from "caseboard";
import { signedIn, signInCookie } from "./sign-in.ts";

type Worker = ReturnType<typeof createCaseboard>["worker"];

/**
 * Routes that only the demonstration needs. For staff, `/shop/…` is the shop's back office, where refunds can be
 * counted, and `POST /demo/cases` opens a case for a customer who has no history. `POST /demo/chats` signs the
 * browser in as such a customer, and `POST /demo/visits` lets it chat as nobody. The chat box then asks
 * `/northwind/session`.
 */
export function withBackOffice(worker: Worker): ExportedHandler<ToolEnv> {
  return {
    ...worker,
    async fetch(request, env, context) {
      const { pathname } = new URL(request.url);
      const key = env.CASEBOARD_KEY ?? "";
      const api = async (path: string, init: RequestInit): Promise<Response> =>
        worker.fetch(new Request(new URL(path, request.url), init), env, context);
      const asShop = (path: string, body: object): Promise<Response> =>
        api(path, {
          method: "POST",
          headers: { authorization: `Bearer ${key}` },
          body: JSON.stringify(body),
        });

      if (request.method === "POST" && pathname === "/northwind/session") {
        const visitor = await signedIn(request, key);
        if (!visitor) return new Response(null, { status: 401 });
        if ("customerId" in visitor) return asShop("/v1/chats", visitor);
        const minted = await asShop("/v1/tokens", { role: "customer", ...visitor });
        if (minted.ok) return Response.json({ ...visitor, ...(await minted.json<object>()) });
        return new Response(null, { status: minted.status >= 500 ? 503 : 401 });
      }

      const opensCase =
        request.method === "POST" && ["/demo/cases", "/demo/chats", "/demo/visits"].includes(pathname);
      if (!opensCase && !pathname.startsWith("/shop/")) return worker.fetch(request, env, context);
      // Only staff may list the write tools, so the API's answer says whether the caller is staff.
      const asCaller = await api("/v1/tools", {
        headers: { authorization: request.headers.get("authorization") ?? "" },
      });
      if (!asCaller.ok) return asCaller;
      if (!opensCase) return env.SHOP.fetch(request);

      // The caller does not choose the id, or a supervisor could write as any customer.
      const customerId = `demo-${crypto.randomUUID().slice(0, 8)}`;
      const isAnonymous = pathname === "/demo/visits";
      const opened = await (pathname === "/demo/chats"
        ? asShop("/v1/chats", { customerId })
        : asShop("/v1/cases", isAnonymous ? {} : { customerId, subject: "Order 4417" }));
      if (!opened.ok) return opened;
      const answer = await opened.json<{ id: string; caseId?: string }>();
      const id = answer.caseId ?? answer.id;
      const visitor = isAnonymous ? { caseId: id } : { customerId };
      const headers =
        pathname === "/demo/cases" ? undefined : { "set-cookie": await signInCookie(visitor, key) };
      return Response.json({ ...answer, id, ...visitor }, { status: 201, headers });
    },
  };
}
