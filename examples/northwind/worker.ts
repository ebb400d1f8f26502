import { createCaseboard } from "caseboard";
import agent from "./agent.ts";
import { withBackOffice } from "./back-office.ts";
import { behindMs } from "./crowd/past.ts";
import { withCrowd } from "./crowd/route.ts";
import { withPages } from "./pages.ts";

const { worker, SupportCase } = createCaseboard(agent, { behindMs });

export { SupportCase };
// Your own project needs only `createCaseboard(agent)` and `export default worker`.
export default withBackOffice(withCrowd(withPages(worker)));
