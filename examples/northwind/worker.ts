import { createCaseboard } from "caseboard";
import agent from "./agent.ts";
import { withBackOffice } from "./back-office.ts";
import { withCrowd } from "./crowd/route.ts";
import { withPages } from "./pages.ts";

const { worker, SupportCase } = createCaseboard(agent);

export { SupportCase };
// Your own project needs only `export default worker`.
export default withBackOffice(withCrowd(withPages(worker)));
