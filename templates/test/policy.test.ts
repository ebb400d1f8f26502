import { call, startDesk } from "caseboard/testing";
import { expect, it, onTestFinished } from "vitest";

// The desk starts with the files in articles/ loaded.
it("answers a question about returns, with its source", { timeout: 60_000 }, async () => {
  const desk = await startDesk();
  onTestFinished(() => desk.stop());
  const ada = await desk.openCase({ customerId: "ada" });

  ada.script(
    call("search_articles", { search: "return policy" }),
    call("read_articles", { ids: ["returns"] }),
    {
      text: "You can return it within 30 days.",
      cites: ["returns"],
    },
  );
  await ada.says("Can I send the lamp back?");

  expect((await ada.messages()).at(-1)?.sources).toEqual([
    { id: "returns", title: "Returns policy", url: "https://shop.example/help/returns" },
  ]);
});
