import type { Client } from "caseboard/client";
import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { useDesk } from "../session.ts";
import { Button, Confirm } from "../ui/controls.tsx";
import { useCase } from "./context.ts";

const SHOWN_CHARS = 60;

/** Words that are selected on the page are offered as the ones to take out. */
export function Redact(): VNode | null {
  const [selected, setSelected] = useState<string>();
  if (!useDesk().isSupervisor) return null;
  return (
    <>
      <Button class="quiet" onPress={() => setSelected(`${getSelection() ?? ""}`.trim())}>
        Redact
      </Button>
      {selected !== undefined && <Choice selected={selected} onClose={() => setSelected(undefined)} />}
    </>
  );
}

function Choice({ selected, onClose }: { selected: string; onClose(): void }): VNode {
  const { id, log } = useCase();
  const [text, setText] = useState(selected);
  const [ref, setRef] = useState("");
  const messages = log.items.flatMap((item) => (item.kind === "message" ? [item.message] : [])).reverse();
  async function redact(client: Client): Promise<void> {
    const { events, blobs, rows } = await client.case(id).redact(ref ? { ref } : { text });
    if (!ref && events + blobs + rows === 0)
      throw new Error("This case does not hold those words. Check their spelling.");
  }
  return (
    <Confirm
      title="Redact"
      label="Redact for good"
      off={!ref && text.trim().length < 3}
      work={redact}
      onClose={onClose}
    >
      <label>
        What to take out
        <select value={ref} onChange={(event) => setRef(event.currentTarget.value)}>
          <option value="">Some words, wherever they are</option>
          {messages.flatMap((message) => [
            <option key={message.ref} value={message.ref}>
              Message {message.ref}: {message.text.slice(0, SHOWN_CHARS)}
            </option>,
            ...(message.attachments ?? []).map((file) => (
              <option key={message.ref + file.ref} value={file.ref}>
                File {file.ref}: {file.name.slice(0, SHOWN_CHARS)}
              </option>
            )),
          ])}
        </select>
      </label>
      {!ref && (
        <label>
          The words
          <textarea
            rows={2}
            dir="auto"
            autocomplete="off"
            spellcheck={false}
            value={text}
            onInput={(event) => setText(event.currentTarget.value)}
          />
        </label>
      )}
      <p>
        {ref
          ? "A message goes with its files. If the agent repeated a part of it, redact those words too."
          : "They also go from this customer's other cases, notes and rules. Ids stay, and photos and PDFs are not searched."}{" "}
        A waiting write or draft that holds them is cancelled. Copies in a helpdesk or a mailbox stay. This
        cannot be undone.
      </p>
    </Confirm>
  );
}
