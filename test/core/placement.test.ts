// The local runtime has no jurisdictions, so a namespace that keeps one set of objects for each stands in.
import { expect, it } from "vitest";
import { caseById } from "../../src/case/api.ts";

function cloudflare() {
  const stored = new Map();
  const namespace = (home) => ({
    jurisdiction: namespace,
    getByName: (name, { locationHint }) => ({
      async ask(method) {
        const key = `${home} ${name}`;
        if (method === "open" && !stored.has(key)) stored.set(key, { home, locationHint });
        return method === "exists" ? stored.has(key) : stored.get(key);
      },
    }),
  });
  return (vars, caseId) => caseById({ CASES: namespace("anywhere"), ...vars }, caseId).open({ caseId });
}

it("creates a case at the location that is set", async () => {
  expect(await cloudflare()({ CASE_LOCATION: " WEUR" }, "a")).toEqual({
    home: "anywhere",
    locationHint: "weur",
  });
});

it("finds every older case after a jurisdiction is set, changed and taken away", async () => {
  const open = cloudflare();
  const homes = async (CASE_JURISDICTION, ...ids) =>
    Promise.all(ids.map(async (id) => (await open({ CASE_JURISDICTION }, id)).home));
  expect(await homes(undefined, "a")).toEqual(["anywhere"]);
  expect(await homes("eu", "a", "b")).toEqual(["anywhere", "eu"]);
  expect(await homes("us, eu", "a", "b", "c")).toEqual(["anywhere", "eu", "us"]);
  expect(await homes("none,us,eu", "a", "b", "c", "d")).toEqual(["anywhere", "eu", "us", "anywhere"]);
});

it("refuses a jurisdiction that it does not know, and does not put the case elsewhere", async () => {
  await expect(cloudflare()({ CASE_JURISDICTION: "europe" }, "a")).rejects.toThrow(
    "CASE_JURISDICTION must be",
  );
});
