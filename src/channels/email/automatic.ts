// Tells from a mail's headers whether a person is waiting for an answer to it. A wrong guess loses nothing, because
// mail that the agent does not answer is stored all the same.

import { addressesIn, isSameMailbox, isSameSite } from "./addresses.ts";

const DAEMON = /(^|[<\s])(mailer-daemon|postmaster)(@|$)/im;
const NOBODY =
  /^(mailer-daemon|postmaster)[+@]|((?<![a-z])no[-_.]reply|noreply|do[-_.]?not[-_.]?reply)[^@]*@/i;
const AWAY =
  /^(automatic reply|(out of office )?auto[- ]?reply|automatische antwort|automatisch antwoord|réponse automatique|(respuesta|resposta|risposta) autom[aá]tica)\s?:/i;

/** How a subject begins when a person has answered: "Re:", "AW:", or a ticket's number. */
const ANSWERED = /^\p{L}{1,4} ?[:：]|[[#]\D{0,20}\d/u;

/** A `report` is a bounce or a receipt, and an `answer` is an autoresponder's. */
export type Automatic = "report" | "answer" | "other";

export interface Marks {
  header(name: string): string | undefined;
  /** The sender that the sending server gave. */
  envelope: string;
  from?: string;
  /** Where a reply would go, if there is such an address and it is not ours. */
  replyTo?: string;
  /** The addresses that the agent answers for. */
  own: string[];
}

export function automaticKind({ header, envelope, from, replyTo, own }: Marks): Automatic | undefined {
  const says = (name: string, pattern = /./): boolean => pattern.test(header(name) ?? "");
  const isFromDaemon = DAEMON.test(`${envelope}\n${from}\n${header("from")}`);
  if (says("content-type", /^multipart\/report/i) || says("x-failed-recipients") || isFromDaemon)
    return "report";

  const isAnswer =
    ["", "<>"].includes(envelope.trim()) ||
    says("return-path", /^<>$/) ||
    says("auto-submitted", /^auto-replied/i) ||
    ["precedence", "x-precedence"].some((name) => says(name, /^auto[-_]reply/i)) ||
    ["x-autoreply", "x-autorespond", "x-autoresponder"].some((name) => says(name, /^(?!no\b|false\b)./i)) ||
    says("subject", AWAY) ||
    (says("subject", /^out of (the )?office ?:/i) && says("in-reply-to"));
  if (isAnswer) return "answer";

  // A group at our own address puts a list's headers on every customer's mail. Its id is that address with a dot.
  const listId = /([^<\s]+?)>?\s*$/.exec(header("list-id")?.slice(-300) ?? "")?.[1]?.toLowerCase();
  const isOurGroup = own.some((address) => address.toLowerCase().replace("@", ".") === listId);
  const isList = ["list-id", "list-unsubscribe", "list-post"].some((name) => says(name));
  const isBulk = says("precedence", /^(bulk|junk)/i);
  if (!isOurGroup && (isList || says("precedence", /^list/i))) return "other";

  // A contact form starts a thread for someone at another domain. Another desk's ticket system asks for replies itself.
  const isForm = !says("in-reply-to") && !isSameSite(from, replyTo);
  const [redirector] = addressesIn(header("resent-from"));
  const isRedirected = own.some((address) => isSameMailbox(address, redirector?.address));
  const isGenerated = says("auto-submitted", /^(?!no\b)./i) && !isForm && !isRedirected;
  // An out-of-office has a subject of its own. With the thread's, it may be a customer's words that a program passed on.
  const isAway = says("in-reply-to") && says("subject") && !says("subject", ANSWERED);
  if (isBulk || isGenerated) return isAway ? "answer" : "other";
  return !replyTo || NOBODY.test(replyTo) ? "other" : undefined;
}
