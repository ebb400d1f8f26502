import type { createCaseboard, ToolEnv } from "caseboard";
import { signedInCase, signInCookie } from "./sign-in.ts";

type Worker = ReturnType<typeof createCaseboard>["worker"];

/**
 * Routes that only the demonstration needs. For staff, `/shop/…` is the shop's back office, where refunds can be
 * counted, and `POST /demo/cases` opens a case for a customer who has no history. `POST /demo/chats` is the same
 * without a subject, and signs the browser in as that customer. The chat box then asks `/northwind/session`.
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
        const caseId = await signedInCase(request, key);
        const minted = caseId ? await asShop("/v1/tokens", { role: "customer", caseId }) : undefined;
        if (minted?.ok) return Response.json({ caseId, ...(await minted.json<object>()) });
        return new Response(null, { status: minted && minted.status >= 500 ? 503 : 401 });
      }

      const opensCase = request.method === "POST" && ["/demo/cases", "/demo/chats"].includes(pathname);
      if (!opensCase && !pathname.startsWith("/shop/")) return worker.fetch(request, env, context);
      // Only staff may list the write tools, so the API's answer says whether the caller is staff.
      const asCaller = await api("/v1/tools", {
        headers: { authorization: request.headers.get("authorization") ?? "" },
      });
      if (!asCaller.ok) return asCaller;
      if (!opensCase) return env.SHOP.fetch(request);

      // The caller does not choose the id, or a supervisor could write as any customer.
      const customerId = `demo-${crypto.randomUUID().slice(0, 8)}`;
      const isChat = pathname === "/demo/chats";
      const opened = await asShop("/v1/cases", { customerId, subject: isChat ? null : "Order 4417" });
      if (!opened.ok) return opened;
      const answer = await opened.json<{ id: string }>();
      const headers = isChat ? { "set-cookie": await signInCookie(answer.id, key) } : undefined;
      return Response.json({ ...answer, customerId }, { status: 201, headers });
    },
  };
}
