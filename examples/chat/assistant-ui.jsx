// The customer's chat, drawn by assistant-ui. Staff's replies are the assistant's there.
// It leaves out `isRunning`, which would stop the customer from writing while the agent works.

import {
  AssistantRuntimeProvider,
  ComposerPrimitive,
  MessagePrimitive,
  ThreadPrimitive,
  useExternalStoreRuntime,
} from "@assistant-ui/react";
import { useCase } from "caseboard/react";

const convertMessage = ({ id, author, text, at }) => ({
  id,
  role: author === "customer" ? "user" : "assistant",
  content: text,
  createdAt: new Date(at),
});

export default function Support() {
  const { messages, status, send } = useCase("/support/session");
  const runtime = useExternalStoreRuntime({
    messages,
    convertMessage,
    isSendDisabled: !status,
    onNew: async ({ content }) => send(content.map(({ text = "" }) => text).join("\n")),
  });

  return (
    <AssistantRuntimeProvider runtime={runtime}>
      <ThreadPrimitive.Root role="log">
        <ThreadPrimitive.Messages>
          {() => (
            <MessagePrimitive.Root>
              <MessagePrimitive.Parts />
            </MessagePrimitive.Root>
          )}
        </ThreadPrimitive.Messages>
      </ThreadPrimitive.Root>
      <ComposerPrimitive.Root>
        <ComposerPrimitive.Input aria-label="Message" />
        <ComposerPrimitive.Send>Send</ComposerPrimitive.Send>
      </ComposerPrimitive.Root>
    </AssistantRuntimeProvider>
  );
}
