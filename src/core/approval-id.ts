/** An approval's own id is unique only in its case. `POST /v1/approvals/:id` splits this one at the last dot. */
export function publicApprovalId(caseId: string, id: string): string {
  return `${caseId}.${id}`;
}

/** A draft reply has its own letter, because more people may send one than may approve a write. */
export function draftId(number: number): string {
  return `d${number}`;
}

export function isDraftId(id: string): boolean {
  return /^d\d+$/.test(id);
}
