import type { createCaseboard } from "caseboard";

type Worker = ReturnType<typeof createCaseboard>["worker"];

/** Serves the chat page, and tells the console about Northwind's buttons. Both are built from chat/. */
export function withPages(worker: Worker): Worker {
  return {
    ...worker,
    async fetch(request, env, context) {
      const { pathname } = new URL(request.url);
      if (pathname === "/console/addons.json")
        return Response.json(["/northwind/console-addon.js", "/northwind/fill-desk.js"]);
      if (pathname.startsWith("/northwind") && env.ASSETS) return env.ASSETS.fetch(request);
      return worker.fetch(request, env, context);
    },
  };
}
