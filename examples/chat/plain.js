// The customer's chat with no framework, for plain.html.
// Bundle it with: npx esbuild plain.js --bundle --format=esm --outfile=bundle.js

import { watchChat } from "caseboard/client";

const form = document.querySelector("form");
const line = ({ author, text, files, unsent }) =>
  Object.assign(document.createElement("li"), {
    textContent: [`${author}:`, text, ...files.map(({ name }) => `[${name}]`), unsent?.state].join(" "),
  });

watchChat("/support/session", ({ messages, draft, status, error, send }) => {
  document.querySelector("#messages").replaceChildren(...messages.map(line));
  document.querySelector("#draft").textContent =
    error?.message ?? (draft || (status === "working" ? "…" : ""));
  form.querySelector("button").disabled = !status;
  form.onsubmit = (event) => {
    event.preventDefault();
    send(form.text.value, form.photos.files);
    form.reset();
  };
});
