// The local runtime has no jurisdictions, so a namespace that keeps one library for each stands in.
import { expect, it } from "vitest";
import { libraryOf } from "../../src/knowledge/remote.ts";

/** Returns the places that a search's words reach. */
async function searchedIn(CASE_JURISDICTION, homeWithArticles) {
  const reached = [];
  const namespace = (home) => ({
    jurisdiction: namespace,
    getByName: () => ({
      library(method) {
        if (method === "search") reached.push(home);
        return home === homeWithArticles ? [{ id: "returns" }] : [];
      },
    }),
  });
  await libraryOf({ CASES: namespace("anywhere"), CASE_JURISDICTION }).search("my parcel", []);
  return reached;
}

it("keeps the library in the cases' jurisdiction", async () => {
  expect([await searchedIn("eu", undefined), await searchedIn("eu", "eu")]).toEqual([["eu"], ["eu"]]);
});

it("still finds the articles after the jurisdiction is set or changed", async () => {
  expect([await searchedIn("eu", "anywhere"), await searchedIn("us, eu", "eu")]).toEqual([
    ["anywhere"],
    ["eu"],
  ]);
});
