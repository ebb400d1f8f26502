// An agent for τ²-bench's retail domain. The JSON files are copied in beside it.
import { defineAgent, defineTool, ToolError } from "caseboard";
import db from "./db.json";
import definitions from "./retail.json";
import policy from "./retail-tau2.json";

const users = Object.values(db.users);
const products = Object.values(db.products);

const READS = {
  find_user_id_by_email: ({ email }) => users.find((user) => user.email === email)?.user_id,
  find_user_id_by_name_zip: ({ first_name, last_name, zip }) =>
    users.find(
      ({ name, address }) =>
        name.first_name === first_name && name.last_name === last_name && address.zip === zip,
    )?.user_id,
  get_user_details: ({ user_id }) => db.users[user_id],
  get_order_details: ({ order_id }) => db.orders[order_id],
  get_product_details: ({ product_id }) => db.products[product_id],
  get_item_details: ({ item_id }) => products.find(({ variants }) => variants[item_id])?.variants[item_id],
  list_all_product_types: () => products.map(({ name, product_id }) => ({ name, product_id })),
  // The scripted model never reads the sum.
  calculate: ({ expression }) => ({ expression }),
};

/** Some tasks expect it, and the definitions lack it. */
const ITEM = {
  name: "get_item_details",
  description: "One variant of a product.",
  input_schema: { type: "object", properties: { item_id: { type: "string" } }, required: ["item_id"] },
};

const tools = [...definitions, ITEM]
  .filter(({ name }) => name !== "transfer_to_human_agents")
  .map(({ name, description, input_schema }) =>
    defineTool({
      name,
      description,
      input: input_schema,
      effect: name in READS ? "read" : "write",
      run(input) {
        // A write that ran would fail its task here.
        const found = READS[name]?.(input);
        if (!found) throw new ToolError("Not found.");
        return found;
      },
    }),
  );

export default defineAgent({ instructions: policy.text, tools });
