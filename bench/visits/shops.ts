// The shops of the `wait` and `day` workloads.
import { globSync, readFileSync } from "node:fs";
import { basename, join } from "node:path";
import {
  type AgentStep,
  callsOf,
  isLoop,
  type RecordedCall,
  type Recordings,
  readRecordings,
} from "../../scripts/replay/recordings.ts";
import { INSTRUCTIONS } from "../case/shop.ts";
import { type Article, keyOf, type Read, type Script, type Shop } from "./visit.ts";

function readTool(name: string, description: string, field: string): Shop["tools"][number] {
  return {
    name,
    description,
    input_schema: { type: "object", properties: { [field]: { type: "string" } }, required: [field] },
  };
}

function callTo([name, input]: Read, output: string): RecordedCall {
  return { id: name, name, input, output, failed: false };
}

/** A signed-in customer names an order. The answer needs their profile, the order, and then its parcel. */
export function orderShop({ oneAtATime }: { oneAtATime: boolean }): Shop {
  const profile = callTo(["get_customer", { customer_id: "ada" }], '{"name":"Ada Byron","city":"Leeds"}');
  const order = callTo(["get_order", { order_id: "4417" }], '{"item":"Desk lamp","parcel_id":"PK58213"}');
  const parcel = callTo(["get_parcel", { parcel_id: "PK58213" }], '{"status":"out for delivery"}');
  const rounds = oneAtATime ? [[profile], [order], [parcel]] : [[profile, order], [parcel]];
  const steps = [
    ...rounds.map((calls) => ({ calls })),
    { text: "Your lamp is out for delivery.", calls: [] },
  ];
  const records = new Map(
    [profile, order, parcel].map((call) => [keyOf(call.name, call.input), call.output]),
  );
  return {
    instructions: INSTRUCTIONS,
    tools: [
      readTool("get_customer", "A customer's profile.", "customer_id"),
      readTool("get_order", "An order, with its parcel's id.", "order_id"),
      readTool("get_parcel", "Where a parcel is.", "parcel_id"),
    ],
    visits: [
      { id: "order", customerId: "ada", records, exchanges: [{ message: "Where is order 4417?", steps }] },
    ],
    async readAhead({ customerId: customer_id, text }, round) {
      const named = (text.match(/\b\d{4}\b/g) ?? []).map((order_id): Read => ["get_order", { order_id }]);
      const [, ...orders] = await round([["get_customer", { customer_id }], ...named]);
      await round(orders.map((found) => ["get_parcel", { parcel_id: JSON.parse(found).parcel_id }]));
    },
  };
}

/** Model-labelled questions, and the article of Northwind's that answers each. Some share few words with it. */
const QUESTIONS: [message: string, search: string, id: string][] = [
  ["What is your returns policy?", "returns policy", "returns"],
  ["Hi, can I return curtains that were made to order?", "return made to order curtains", "returns"],
  ["I changed my mind about a chair. How long do I have to send it back?", "return unused goods", "returns"],
  ["How much does shipping cost?", "shipping cost", "shipping"],
  ["Do you deliver on Saturdays? I am at work all week.", "deliver weekdays", "shipping"],
  ["How long is the warranty on lamps?", "warranty lamps", "warranty"],
  ["My table is three years old and a leg has split. Is that covered?", "furniture warranty", "warranty"],
  ["The goods arrived damaged. How do I get a refund?", "refund damaged goods", "damaged-goods"],
];

/** One article answers each question. A peer's search always finds it, and returns it whole. */
export function policyShop(): Shop {
  const articles = globSync(join(import.meta.dirname, "../../examples/northwind/articles/*.md")).map(
    (path): Article => {
      const [, title = "", body = ""] = readFileSync(path, "utf8").match(/^# (.*)\n+([\s\S]*)/m) ?? [];
      return { id: basename(path, ".md"), title, body };
    },
  );
  const visits = QUESTIONS.map(([message, search, id], index): Script => {
    const { body } = articles.find((article) => article.id === id) as Article;
    const steps: AgentStep[] = [
      { calls: [callTo(["search_articles", { search }], body)] },
      { calls: [callTo(["read_articles", { ids: [id] }], body)] },
      { text: body, calls: [] },
    ];
    const records = new Map([[keyOf("search_articles", { search: message }), body]]);
    return { id: `policy-${index}`, customerId: "ada", records, exchanges: [{ message, steps }] };
  });
  return {
    instructions: INSTRUCTIONS,
    tools: [readTool("search_articles", "Search the help centre.", "search")],
    articles,
    visits,
    readAhead: ({ text: search }, round) => round([["search_articles", { search }]]),
  };
}

interface RetailRecords {
  users: Record<string, { orders: string[] }>;
  orders: Record<string, object>;
}

const userRead = (user_id: string): Read => ["get_user_details", { user_id }];
const orderRead = (order_id: string): Read => ["get_order_details", { order_id }];

/** τ-bench's retail conversations at one desk. Each customer is signed in as the user whom the recording looked up. */
export function retailShop(dataFolder: string): Shop {
  const agents = readRecordings(dataFolder).filter(({ policy }) => policy.startsWith("retail"));
  const { users, orders }: RetailRecords = JSON.parse(
    readFileSync(join(dataFolder, "support-trajectories/retail/db.json"), "utf8"),
  );
  const visits = agents
    .flatMap(({ conversations }) => conversations)
    .filter(({ exchanges }) => !exchanges.some(({ steps }) => isLoop(steps)))
    .flatMap((conversation): Script[] => {
      const customerId = callsOf(conversation).find(({ output }) => Object.hasOwn(users, output))?.output;
      const user = customerId && users[customerId];
      if (!user) return [];
      const records = new Map([
        [keyOf(...userRead(customerId)), JSON.stringify(user)],
        ...user.orders.map((id) => [keyOf(...orderRead(id)), JSON.stringify(orders[id])] as const),
      ]);
      const readBackOf = ({ input }: RecordedCall): Read =>
        "order_id" in input ? orderRead(String(input.order_id)) : userRead(customerId);
      return [{ ...conversation, customerId, records, readBackOf }];
    });
  const tools = new Map(agents.flatMap(({ tools }) => tools).map((tool) => [tool.name, tool]));
  return {
    instructions: (agents.find(({ policy }) => policy === "retail-tau2") as Recordings).instructions,
    tools: [...tools.values()],
    visits,
    async readAhead({ customerId, isFirst }, round) {
      if (!isFirst) return;
      const [user = ""] = await round([userRead(customerId)]);
      await round(JSON.parse(user).orders.map(orderRead));
    },
  };
}
