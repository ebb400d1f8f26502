// Defines <caseboard-chat>. This file is the entry of /widget.js.
import { render } from "preact";
import { refresh, signOut } from "../src/client/visitor.ts";
import styles from "./box.css";
import { Inline, Launcher } from "./box.tsx";
import { deleteAllDrafts } from "./drafts.ts";
import { timesIn } from "./times.ts";
import { WORDS, type Words } from "./words.ts";

const TAG = "caseboard-chat";

// A constructed sheet, because a site's content security policy may forbid a <style> element.
const sheet = new CSSStyleSheet();
sheet.replaceSync(styles);

class CaseboardChat extends HTMLElement {
  static observedAttributes = ["src", "launcher", "words"];
  readonly #root = this.attachShadow({ mode: "open" });
  #session: (() => unknown) | undefined;
  #words: Partial<Words> | string | undefined;

  constructor() {
    super();
    this.#root.adoptedStyleSheets = [sheet];
    // The page may have set these before this script arrived, and they would then hide the setters below.
    for (const name of ["session", "words"] as const) {
      if (!Object.hasOwn(this, name)) continue;
      const given = { [name]: this[name] };
      Reflect.deleteProperty(this, name);
      Object.assign(this, given);
    }
    // A site's keyboard shortcuts cannot see that these come from a text field, and would act on them.
    for (const type of ["keydown", "keypress", "keyup"])
      this.#root.addEventListener(type, (event) => event.stopPropagation());
  }

  /** In place of `src`: a function that resolves to `{url, caseId, token}`. */
  set session(value: (() => unknown) | undefined) {
    this.#session = value;
    this.#draw();
  }

  get session(): (() => unknown) | undefined {
    return this.#session;
  }

  /** An object, or its JSON. */
  set words(value: Partial<Words> | string | undefined) {
    this.#words = value;
    this.#draw();
  }

  get words(): Partial<Words> | string | undefined {
    return this.#words;
  }

  /** Takes the chat off every tab at once. It resolves when what was not sent has been deleted from the browser. */
  signOut(): Promise<void> {
    signOut();
    return deleteAllDrafts();
  }

  /** Asks the site again who is signed in. */
  refresh(): void {
    refresh();
  }

  connectedCallback(): void {
    this.#draw();
  }

  disconnectedCallback(): void {
    render(null, this.#root);
  }

  attributeChangedCallback(): void {
    this.#draw();
  }

  #draw(): void {
    if (!this.isConnected) return;
    const Box = this.hasAttribute("launcher") ? Launcher : Inline;
    const source = this.#session ?? this.getAttribute("src") ?? undefined;
    const words = wordsFrom(this.#words ?? this.getAttribute("words"));
    const times = timesIn(this.closest("[lang]")?.getAttribute("lang") ?? "");
    render(<Box source={source} words={words} times={times} />, this.#root);
  }
}

function wordsFrom(given: Partial<Words> | string | null): Words {
  try {
    return { ...WORDS, ...(typeof given === "string" ? JSON.parse(given) : given) };
  } catch (error) {
    console.error(`The words of <${TAG}> are not valid JSON, so it stays in English.`, error);
    return WORDS;
  }
}

if (!customElements.get(TAG)) customElements.define(TAG, CaseboardChat);
