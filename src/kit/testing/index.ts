export * from "../simulator/index.ts";
export type { CaseHandle, NewRule, Settled } from "./case-handle.ts";
export type { ApiOptions, ApiResponse, Desk, Opening } from "./desk.ts";
export { type Gate, gate } from "./gate.ts";
export { call, type Stage, type Step } from "./stage.ts";
export { politeModel } from "./stand-ins.ts";
export { type DeskOptions, startDesk } from "./start-desk.ts";
export type { Write } from "./writes.ts";
