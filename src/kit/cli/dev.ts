import { parseArgs } from "node:util";
import { type DevServer, launch } from "./launch.ts";
import { announce } from "./running-desk.ts";
import { type ShopFront, serveShopFront } from "./shop-front.ts";
import { welcome } from "./welcome.ts";

const PARENT_CHECK_MS = 100;
const OPTIONS = {
  port: { type: "string", default: "8787" },
  state: { type: "string" },
  "no-articles": { type: "boolean" },
} as const;

/** `caseboard dev`: serves until it is interrupted. */
export async function dev(args: string[]): Promise<void> {
  const { port, state, "no-articles": withoutArticles } = parseArgs({ args, options: OPTIONS }).values;
  if (!/^\d+$/.test(port) || Number(port) > 65_535) {
    throw new Error(`--port takes a number up to 65535, not "${port}".`);
  }

  const interrupted = new AbortController();
  const { signal } = interrupted;
  for (const name of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(name, () => interrupted.abort());
  // npm passes a signal on to the shell that runs the script. Debian's shell then exits without passing it on,
  // so this process also watches for its parent to go.
  if (process.env.npm_lifecycle_event) {
    const shell = process.ppid;
    setInterval(() => process.ppid !== shell && interrupted.abort(), PARENT_CHECK_MS).unref();
  }

  let server: DevServer | undefined;
  let shop: ShopFront | undefined;
  let withdraw: (() => void) | undefined;
  try {
    console.log("Starting Caseboard…");
    server = await launch({
      port: Number(port),
      state,
      withoutArticles,
      signal,
      onOutput: (text) => process.stdout.write(text),
    });
    withdraw = announce(server);
    shop = await serveShopFront(server);
    console.log(await welcome(server, shop.url));
    const ending = await server.ended;
    throw new Error(`wrangler dev ended (${ending}).`);
  } catch (error) {
    if (!signal.aborted) throw error;
  } finally {
    withdraw?.();
    shop?.close();
    await server?.stop();
  }
}
