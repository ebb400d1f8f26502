import { createCaseboard } from "caseboard";
import agent from "./agent.ts";
import { withBackOffice } from "./back-office.ts";
import { withPast } from "./crowd/past.ts";
import { withCrowd } from "./crowd/route.ts";
import { withPages } from "./pages.ts";

const caseboard = createCaseboard(agent);

// Your own project exports these two as they are.
export const SupportCase = withPast(caseboard.SupportCase);
export default withBackOffice(withCrowd(withPages(caseboard.worker)));
