// What crosses the service binding between a case and its subagent.
import type { ModelDescriptions } from "../define/model.ts";
import type { ToolSchema, Usage } from "../log/content.ts";

export interface Assignment {
  caseId: string;
  task: string;
  refs: string[];
  model: string;
  /** What the agent says of its models. */
  models?: ModelDescriptions;
  /** Read tools, `read_result` and `recall`. Never `delegate` or a write. */
  tools: ToolSchema[];
  /** The standing rules from staff. */
  rules: string[];
  /** How long it may take. The report comes back within this. */
  deadlineMs: number;
}

/** Callbacks into the case, which keeps the guards, the secrets and the budget. */
export interface CaseLine {
  /** Asked before each model call. It gives false once the budget is spent or the case has stopped waiting. */
  mayCall(): Promise<boolean>;
  spent(usage: Usage): Promise<void>;
  /** `ref` names the whole result, and a finding may quote from it. */
  callTool(name: string, inputJson: string): Promise<{ ref: string; text: string; isError: boolean }>;
}

export interface Finding {
  claim: string;
  quote: string;
  ref: string;
}

export interface Report {
  answer: string;
  findings: Finding[];
  /** Why it ended early, if it did. */
  stopped?: string;
  /** JSON. */
  transcript: string;
}
