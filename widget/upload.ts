/** Without progress for this long, the connection counts as dead. */
const STALL_MS = 30_000;

/** A `fetch` that sends files by XMLHttpRequest, which alone can say how much has gone. */
export function fetchWithProgress(onProgress: (file: Blob, sentBytes: number) => void): typeof fetch {
  return (url, init = {}) => {
    const { body, method = "POST", headers, signal } = init;
    if (!(body instanceof Blob)) return fetch(url, init);
    return new Promise((resolve, reject) => {
      signal?.throwIfAborted();
      const request = new XMLHttpRequest();
      const abort = (): void => request.abort();
      let stall = setTimeout(abort, STALL_MS);
      signal?.addEventListener("abort", abort);
      request.upload.onprogress = ({ loaded }) => {
        clearTimeout(stall);
        stall = setTimeout(abort, STALL_MS);
        onProgress(body, loaded);
      };
      request.onloadend = () => {
        clearTimeout(stall);
        const { status, responseText } = request;
        if (status === 0) return reject(new Error("The upload was cut off."));
        const retryAfter = status === 429 || status === 503 ? request.getResponseHeader("Retry-After") : null;
        resolve(new Response(responseText || null, { status, headers: { "Retry-After": retryAfter ?? "" } }));
      };
      request.open(method, String(url));
      for (const [name, value] of new Headers(headers)) request.setRequestHeader(name, value);
      request.send(body);
    });
  };
}
