// `caseboard/react`: the signed-in customer's chat as a hook, on the same core as the chat box.
import { useEffect, useMemo, useRef, useState } from "react";
import { htmlOf } from "../text/forms.ts";
import { readWithSources } from "../text/markdown.ts";
import type { SessionSource } from "./session.ts";
import { type ChatMessage, type ChatState, stateOf, watchChat } from "./watch-chat.ts";

export type { ChatMessage, ChatState };

/** `source` is the site's session route, or a function that asks it. A new function does not restart the chat. */
export function useCase(source: SessionSource): ChatState {
  const [state, setState] = useState(() => stateOf());
  const latest = useRef(source);
  useEffect(() => {
    latest.current = source;
  });
  const address = typeof source === "string" ? source : undefined;
  useEffect(() => watchChat(address ?? (() => (latest.current as () => unknown)()), setState), [address]);
  return state;
}

/** A message and its sources as HTML in which nothing can run or load. It reads Markdown as the chat box does. */
export function useMessageHtml({
  author,
  text,
  sources,
}: Pick<ChatMessage, "author" | "text" | "sources">): string {
  return useMemo(() => htmlOf(readWithSources({ author, text, sources })), [author, text, sources]);
}
