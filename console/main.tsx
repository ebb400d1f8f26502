import { render } from "preact";
import { App } from "./app.tsx";
import { forgetDrafts } from "./hooks/kept.ts";
import { takeTokenFromAddress } from "./session.ts";

forgetDrafts();
takeTokenFromAddress();
// A link pasted into an open console changes only the fragment. This listener runs before the router's.
addEventListener("hashchange", takeTokenFromAddress);
// The browser would scroll before the screen is drawn, so the inbox keeps its own place.
history.scrollRestoration = "manual";
render(<App />, document.getElementById("console") as HTMLElement);
