import type { VNode } from "preact";
import { useEffect, useRef, useState } from "preact/hooks";
import type { Attachment } from "../src/client/index.ts";
import { patienceMs } from "../src/client/sending.ts";
import type { BoxChat } from "./chat.ts";
import { Icon } from "./icons.tsx";

/** A file of a message. A photo loads when it scrolls into view, and any file opens when it is pressed. */
export function AttachedFile({
  chat,
  caseId,
  file,
}: {
  chat: BoxChat;
  caseId: string;
  file: Attachment;
}): VNode {
  const { ref, name, mediaType, bytes } = file;
  const isPhoto = mediaType.startsWith("image/");
  const [url, setUrl] = useState<string>();
  const [isOpening, setOpening] = useState(false);
  const button = useRef<HTMLButtonElement>(null);
  const { connection } = chat.conversation;

  async function load(): Promise<string> {
    if (url) return url;
    const blob = await chat.case(caseId).download(ref, { signal: AbortSignal.timeout(patienceMs(bytes)) });
    const made = URL.createObjectURL(blob);
    setUrl(made);
    return made;
  }

  useEffect(() => () => url && URL.revokeObjectURL(url), [url]);
  // It runs again when the connection returns, so a photo that failed to load gets another chance.
  useEffect(() => {
    if (!isPhoto || url || connection !== "live" || !button.current) return;
    const observer = new IntersectionObserver((changes) => {
      if (!changes.some(({ isIntersecting }) => isIntersecting)) return;
      observer.disconnect();
      load().catch(() => {});
    });
    observer.observe(button.current);
    return () => observer.disconnect();
  }, [url, connection]);

  async function open(): Promise<void> {
    const isViewable = isPhoto || (mediaType === "application/pdf" && navigator.pdfViewerEnabled);
    // The tab has to be opened during the press. After the download, the browser would block it as a pop-up.
    const tab = isViewable ? window.open() : null;
    setOpening(true);
    try {
      const href = await load();
      if (tab) tab.location.href = href;
      else Object.assign(document.createElement("a"), { href, download: name }).click();
    } catch {
      tab?.close();
      chat.complain({ word: "fileNotOpened", name });
    }
    setOpening(false);
  }

  const shown = isPhoto && url;
  return (
    <button ref={button} type="button" class={shown ? "photo" : "file"} aria-busy={isOpening} onClick={open}>
      {shown ? <img src={url} alt={name} /> : <FileName name={name} />}
    </button>
  );
}

export function FileName({ name }: { name: string }): VNode {
  return (
    <>
      <Icon name="file" />
      <bdi>{name}</bdi>
    </>
  );
}
