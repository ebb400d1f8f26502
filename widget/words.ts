/** Everything that the box says. A page replaces any of it through `words`. `{name}` is a file's name. */
export const WORDS = {
  title: "Support",
  greeting: "Hello. How can we help?",
  open: "Open the chat",
  unread: "Open the chat: there is a new reply",
  close: "Close the chat",
  conversation: "Conversation",
  you: "You",
  agent: "AI assistant",
  staff: "Our team",
  sources: "Sources",

  message: "Message",
  placeholder: "Write a message",
  send: "Send",
  attach: "Attach a photo or a file",
  remove: "Remove {name}",
  preparing: "Preparing {name}…",
  sending: "Sending…",
  stillSending: "The connection is slow. Still trying…",
  notSent: "This may not have been sent.",
  retry: "Try again",
  edit: "Edit",

  connecting: "Connecting…",
  reconnecting: "No connection. Trying again…",
  working: "Writing a reply…",
  needsApproval: "A colleague is checking this for you.",
  waitingForPerson: "Waiting for someone from our team. You can keep writing.",
  withPerson: "You are talking to a member of our team.",
  closed: "This conversation is closed. Write if you need anything else.",
  ended: "This chat has ended.",
  startAgain: "Start a new chat",
  signedOut: "Sign in to chat with us.",
  unavailable: "The chat is not available just now.",

  fileTooLarge: "{name} is too large. A document may have up to 5 MB and 40 pages.",
  fileUnknown: "{name} is not a file that we can read. Send a photo, a PDF or a text file.",
  fileUnreadable: "{name} is locked, empty or damaged. Send another copy, or a screenshot.",
  tooManyFiles: "{name} was not attached, because there are too many files.",
  fileNotOpened: "{name} could not be opened. Try again.",
  messageRefused: "That could not be sent. If it is very long, try a shorter one.",

  rate: "Rate this chat",
  rateQuestion: "How did we do?",
  stars: "{score} out of 5",
  comment: "Anything to add?",
  sendComment: "Send comment",
  thanks: "Thank you for your rating.",
  notRated: "Your rating was not sent. Try again.",
  done: "Done",
};

export type Words = typeof WORDS;

export function fill(words: string, values: Record<string, string | number>): string {
  return words.replace(/{(\w+)}/g, (whole, name) => String(values[name] ?? whole));
}

/** Something that went wrong, as the words that say so. */
export interface Problem {
  word: keyof Words;
  name?: string;
}
