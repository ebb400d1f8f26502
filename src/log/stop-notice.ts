// The notice that tells the model of a stopped reply repeats what was wrong with it. These are its fixed parts, by
// which that is kept from becoming evidence, and from outlasting a rule.

export const NOT_SENT = "Your last reply was not sent to the customer.";

const QUOTED = "\nThe words that it repeats: ";

export function quotedWordsLine(words: string): string {
  return QUOTED + JSON.stringify(words);
}

export function isStopNotice(text: string): boolean {
  return text.startsWith(`<caseboard>\n${NOT_SENT}`);
}

export function withoutQuotedWords(text: string): string {
  return isStopNotice(text) ? text.replace(new RegExp(`${QUOTED}.*`), "") : text;
}
