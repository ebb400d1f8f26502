import type { VNode } from "preact";
import { useState } from "preact/hooks";
import { pretty, textOf } from "../format.ts";
import { useLoad } from "../hooks/load.ts";
import { callWords, useTools } from "../tools.ts";
import { Form } from "../ui/controls.tsx";
import { Await } from "../ui/loading.tsx";
import { Code, Dialog, Empty } from "../ui/parts.tsx";
import { useCase } from "./context.ts";
import { File } from "./files.tsx";

/** A result, a subagent's transcript, a message or an attachment. In JSON, one may follow an escaped line break. */
const REF = /(?<=^|\\n|[^\w/-])(r\d+(?:s\d+|t)?|m\d+(?:p\d+)?|a\d+)(?![\w-])/;

export function RefButton({ name, label }: { name: string; label?: string }): VNode {
  const { openRef } = useCase();
  return (
    <button type="button" class="ref" aria-haspopup="dialog" onClick={() => openRef(name)}>
      {label ?? name}
    </button>
  );
}

/** Text in which each ref of this case is a button that opens it. */
export function WithRefs({ text }: { text: string }): VNode {
  const { refs } = useCase().log;
  const pieces = text.split(REF);
  return (
    <>
      {pieces.map((piece, at) =>
        at % 2 === 1 && refs.has(piece) ? <RefButton key={at} name={piece} /> : piece,
      )}
    </>
  );
}

/** Text for a model or from a tool, as it is, with its refs ready to open. */
export function Verbatim({ text }: { text: string }): VNode {
  return (
    <Code>
      <WithRefs text={pretty(text)} />
    </Code>
  );
}

export function RefDialog({ name, onClose }: { name: string; onClose(): void }): VNode {
  const { log } = useCase();
  const tools = useTools();
  const call = log.calls.get(name);
  const file = log.items
    .flatMap((item) => (item.kind === "message" && item.message.attachments) || [])
    .find(({ ref }) => ref === name);
  return (
    <Dialog title={call ? `${name} ${callWords(tools, call.tool, call.input)}` : name} onClose={onClose}>
      {file ? <File file={file} /> : <Stored name={name} />}
    </Dialog>
  );
}

/** A stored text, read as the agent reads it: a page at a time, or by a search or a query. */
function Stored({ name }: { name: string }): VNode {
  const { id } = useCase();
  const [form, setForm] = useState({ mode: "search", text: "" });
  const [asked, setAsked] = useState({ filter: {}, cursors: [] as string[] });
  const { filter, cursors } = asked;
  const page = useLoad(JSON.stringify(asked), (client) =>
    client.case(id).result(name, { ...filter, cursor: cursors.at(-1) }),
  );
  const next = page.data?.nextCursor;
  return (
    <>
      <Form
        class="row unwrapped"
        onSubmit={() => setAsked({ filter: { [form.mode]: form.text }, cursors: [] })}
      >
        <select
          aria-label="Find by"
          value={form.mode}
          onChange={(event) => setForm({ ...form, mode: event.currentTarget.value })}
        >
          <option value="search">Words</option>
          <option value="query">JMESPath</option>
        </select>
        <input
          class="grow"
          aria-label="What to find"
          value={form.text}
          onInput={(event) => setForm({ ...form, text: event.currentTarget.value })}
        />
        <button type="submit">Find</button>
      </Form>
      <Await loaded={page}>
        {({ content }) =>
          content === "" ? <Empty>Nothing matches.</Empty> : <Verbatim text={textOf(content)} />
        }
      </Await>
      {(next || cursors.length > 0) && (
        <div class="row">
          <button
            type="button"
            aria-disabled={cursors.length === 0}
            onClick={() => setAsked({ filter, cursors: cursors.slice(0, -1) })}
          >
            Previous page
          </button>
          <button
            type="button"
            aria-disabled={!next}
            onClick={() => next && setAsked({ filter, cursors: [...cursors, next] })}
          >
            Next page
          </button>
          <span class="hint">Page {cursors.length + 1}</span>
        </div>
      )}
    </>
  );
}
