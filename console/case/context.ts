import { createContext } from "preact";
import { useContext } from "preact/hooks";
import type { CaseLog } from "./log.ts";

export interface OpenCase {
  id: string;
  log: CaseLog;
  /** The last event that is on the screen. An action sends it, and is refused if the case has moved on since. */
  seen: number;
  openRef(ref: string): void;
}

export const CaseContext = createContext<OpenCase>(undefined as never);

export function useCase(): OpenCase {
  return useContext(CaseContext);
}
