// A chat is a customer's row of cases. Each case's id is the chat's and then a number, so a chat needs no table.

const CHAT_CASE = /^(case_[0-9a-f]{32})_([1-9]\d*)$/;

/** A case that is in no chat stands for itself. */
export function chatOf(caseId: string): string {
  return CHAT_CASE.exec(caseId)?.[1] ?? caseId;
}

/** A chat's first case is 1, and a case that is in no chat is 0. */
export function numberInChat(caseId: string): number {
  return Number(CHAT_CASE.exec(caseId)?.[2] ?? 0);
}

export function caseInChat(chatId: string, number: number): string {
  return `${chatId}_${number}`;
}
