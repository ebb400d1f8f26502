// Northwind, with settings that a test can change. Locally a Worker and its cases share one isolate.
import northwind from "../../examples/northwind/agent.ts";
import { withBackOffice } from "../../examples/northwind/back-office.ts";
import { assemble } from "../../src/assemble.ts";
import { defineAgent } from "../../src/index.ts";
import { deskClock } from "../../src/services/test-clock.ts";

/** Puts the keywords on a tool's schema and on each of its fields, as an MCP server may. */
function withKeywords(tool, keywords) {
  const fields = Object.entries(tool.schema.properties ?? {}).map(([name, field]) => [
    name,
    { ...field, ...keywords },
  ]);
  return { ...tool, schema: { ...tool.schema, properties: Object.fromEntries(fields), ...keywords } };
}

let agent = northwind;
const { worker, SupportCase } = assemble({ agent: () => agent, clock: deskClock });
const served = withBackOffice(worker);

export { SupportCase };
export default {
  async fetch(request, env, context) {
    const { pathname } = new URL(request.url);
    if (pathname === "/test/refund") return Response.json(await env.SHOP.refund(...(await request.json())));
    if (pathname !== "/test/settings") return served.fetch(request, env, context);
    const { deferred = [], keywords = {}, window, ...settings } = await request.json();
    agent = defineAgent({
      ...northwind,
      ...settings,
      window: { ...northwind.window, ...window },
      tools: northwind.tools
        .map((tool) => (deferred.includes(tool.name) ? { ...tool, deferred: true } : tool))
        .map((tool) => withKeywords(tool, keywords)),
    });
    return Response.json({});
  },
};
