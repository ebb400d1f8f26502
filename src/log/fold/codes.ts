import type { Logged } from "../events.ts";
import type { CaseState, CodeState } from "../state.ts";

export function foldCodes({ code }: CaseState, event: Logged): CodeState | undefined {
  switch (event.type) {
    case "code.requested": {
      const { ref, customerId, recorded, at } = event;
      return { code: { ref, customerId, recorded, at, misses: 0 } };
    }
    case "code.missed":
      return { code: code && { ...code, misses: code.misses + 1 } };
  }
}
