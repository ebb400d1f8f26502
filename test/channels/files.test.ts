// Zendesk's storage is a fixed host, so these tests replace `fetch` and no request leaves the process.
import { expect, it, vi } from "vitest";
import { fetchFiles } from "../../src/channels/files.ts";
import { zendesk } from "../../src/channels/index.ts";
import { PHOTO } from "./loopback/server.ts";

const DESK = "https://helpdesk.example";

it.for([
  ["https://p23.zdusercontent.com/a", true],
  ["https://notzdusercontent.com/a", false],
  ["https://p23.zdusercontent.com.example/a", false],
  ["http://p23.zdusercontent.com/a", false],
] as const)(
  "follows a Zendesk attachment to %s with no option set: %s",
  async ([location, isFollowed], { onTestFinished }) => {
    const stub = vi
      .spyOn(globalThis, "fetch")
      .mockImplementation(async (url) =>
        String(url) === location
          ? new Response(PHOTO)
          : new Response(null, { status: 302, headers: { location } }),
      );
    onTestFinished(() => stub.mockRestore());
    const channel = zendesk({ url: DESK, secret: "hush", userId: 42, oauth: () => "token" });
    const files = [{ name: "lamp.png", url: `${DESK}/attachments/token/abc/` }];
    const [{ bytes }] = await fetchFiles(channel, {
      type: "customer",
      id: "1",
      conversationId: "731",
      files,
    });
    expect(bytes !== undefined).toBe(isFollowed);
  },
);
