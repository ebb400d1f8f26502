import type { Attachment } from "caseboard/client";
import type { VNode } from "preact";
import { useEffect, useMemo, useState } from "preact/hooks";
import { useRead } from "../hooks/action.ts";
import { useLoad } from "../hooks/load.ts";
import { Await, Problem } from "../ui/loading.tsx";
import { Dialog, save } from "../ui/parts.tsx";
import { useCase } from "./context.ts";

/** A file of several megabytes takes longer than any other request, on a poor connection. */
const DOWNLOAD_MS = 120_000;

export function File({ file }: { file: Attachment }): VNode {
  const { id } = useCase();
  const action = useRead(DOWNLOAD_MS);
  return (
    <div class="file">
      {file.mediaType.startsWith("image/") && <Photo file={file} />}
      {/* A file is saved and never opened here, because a PDF can carry a script. */}
      <button
        type="button"
        class="quiet"
        onClick={() =>
          action.run(async (client) => save(await client.case(id).download(file.ref), file.name))
        }
      >
        Save <bdi>{file.name}</bdi>
      </button>
      <Problem error={action.error} />
    </div>
  );
}

function Photo({ file: { ref, name } }: { file: Attachment }): VNode {
  const { id } = useCase();
  const photo = useLoad(ref, (client) => client.case(id).download(ref), { timeoutMs: DOWNLOAD_MS });
  const url = useMemo(() => photo.data && URL.createObjectURL(photo.data), [photo.data]);
  useEffect(() => () => void (url && URL.revokeObjectURL(url)), [url]);
  const [size, setSize] = useState<"small" | "fitted" | "full">("small");
  return (
    <Await loaded={photo}>
      {() => (
        <>
          <button type="button" class="photo" aria-haspopup="dialog" onClick={() => setSize("fitted")}>
            <img src={url} alt={name} />
          </button>
          {size !== "small" && (
            <Dialog title={name} class="wide" onClose={() => setSize("small")}>
              <div class={`viewer ${size}`}>
                <button
                  type="button"
                  class="photo"
                  onClick={() => setSize(size === "full" ? "fitted" : "full")}
                >
                  <img src={url} alt={size === "full" ? "Fit to the screen" : "Show at full size"} />
                </button>
              </div>
            </Dialog>
          )}
        </>
      )}
    </Await>
  );
}
