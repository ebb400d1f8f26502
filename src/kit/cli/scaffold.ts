import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename, extname, join, posix } from "node:path";
import { manifestAt, PACKAGE_ROOT, pathFrom, specFor } from "./installed.ts";
import { type Manifest, specIn } from "./manifest.ts";

/**
 * Each template comes with a word to look for. An existing file that holds the word already does the template's
 * job, and one that lacks it only shares its name.
 */
const TEMPLATES = {
  "src/agent.ts": "caseboard",
  "src/worker.ts": "caseboard",
  "src/subagent.ts": "caseboard",
  "test/refund.test.ts": "caseboard",
  "scenarios/other-customers-order.json": "goal",
  "wrangler.toml": "SupportCase",
  "wrangler.subagent.toml": "subagent",
  "tsconfig.json": "@cloudflare/workers-types",
};
type Template = keyof typeof TEMPLATES;

/** The sample help centre, and the test that answers from it. */
const SAMPLE_ARTICLES = [
  "articles/returns.md",
  "articles/shipping.md",
  "articles/staff/lost-parcels.md",
  "test/policy.test.ts",
];

/** Worker and bucket names end at 63 characters, and the longest suffix is "-support-subagent". */
const MAX_NAME_CHARS = 46;

export interface Scaffold {
  /** `insteadOf` is a file of the user's that has the usual name. */
  files: { path: string; text: string; insteadOf?: string }[];
  manifest: Manifest;
}

/** A name that is valid for an npm package, a Worker, a database and a bucket. */
export function nameFor(folder: string): string {
  const plain = folder.normalize("NFKD").replace(/\p{M}/gu, "").toLowerCase();
  const words = plain.match(/[a-z0-9]+/g) ?? ["support", "agent"];
  return words.join("-").slice(0, MAX_NAME_CHARS).replace(/-$/, "");
}

/** Works out the files for a project in `root`, taking account of those already there. It writes nothing. */
export function scaffoldFor(root: string): Scaffold {
  const theirs = manifestAt(root);
  const templates = Object.keys(TEMPLATES) as Template[];
  const places = templates.map((template) => [template, placeOf(template, root, "caseboard" in theirs)]);
  const paths = Object.fromEntries(places) as Record<Template, string>;
  // Another Worker in this folder probably has the folder's name, and a deploy would replace it.
  const name = nameFor(basename(root)) + (paths["wrangler.toml"] === "wrangler.toml" ? "" : "-support");

  const sources = templates.filter((template) => template.endsWith(".ts"));
  const ownFiles = sources.map((template) => `"${paths[template]}"`).join(", ");
  const swaps: [string, string][] = [
    ["my-agent", name],
    ["node_modules/caseboard", packagePath(root, theirs)],
    ['"./agent.ts"', `"./${posix.basename(paths["src/agent.ts"])}"`],
    ...sources.map((template): [string, string] => [`"${template}"`, `"${paths[template]}"`]),
    ['"src", "test"', paths["tsconfig.json"] === "tsconfig.json" ? '"src", "test"' : ownFiles],
  ];
  const files = templates.map((template) => ({
    path: paths[template],
    insteadOf: paths[template] === template ? undefined : template,
    text: swaps.reduce(
      (text, [from, to]) => text.replaceAll(from, () => to),
      readFileSync(join(PACKAGE_ROOT, "templates", template), "utf8"),
    ),
  }));
  // The sample test and scenario name the sample agent's tools, so they would fail in a project that has another agent.
  const agent = join(root, paths["src/agent.ts"]);
  const hasSampleTools = !existsSync(agent) || /get_order.*issue_refund/s.test(readFileSync(agent, "utf8"));
  // An articles/ folder that is already there may hold private files, so it is not made the help centre.
  const getsArticles = !existsSync(agent) && !existsSync(join(root, "articles"));
  const samples = (getsArticles ? SAMPLE_ARTICLES : []).map((path) => ({
    path,
    text: readFileSync(join(PACKAGE_ROOT, "templates", path), "utf8"),
  }));
  const manifest = manifestFor(root, theirs, name, paths);
  return {
    files: [...files.filter(({ path }) => hasSampleTools || !/^(test|scenarios)\//.test(path)), ...samples],
    manifest: {
      ...manifest,
      caseboard: { ...manifest.caseboard, ...(getsArticles && { articles: "articles" }) },
    },
  };
}

/** The usual path, or `name.caseboard.ext` if the first run finds that taken by something else. */
function placeOf(template: Template, root: string, hasRun: boolean): string {
  const beside = template.replace(".", ".caseboard.");
  if (existsSync(join(root, beside))) return beside;
  const rivals = template === "wrangler.toml" ? [template, "wrangler.json", "wrangler.jsonc"] : [template];
  const isTaken = (path: string): boolean =>
    existsSync(join(root, path)) &&
    (path !== template || !readFileSync(join(root, path), "utf8").includes(TEMPLATES[template]));
  return !hasRun && rivals.some(isTaken) ? beside : template;
}

/** In a workspace, npm installs the package in a folder above. */
function packagePath(root: string, theirs: Manifest): string {
  const path = pathFrom(root, PACKAGE_ROOT);
  const isHoisted = specIn(theirs, "caseboard") && /^(\.\.\/)+node_modules\/caseboard$/.test(path);
  return isHoisted ? path : "node_modules/caseboard";
}

function manifestFor(
  root: string,
  theirs: Manifest,
  name: string,
  paths: Record<Template, string>,
): Manifest {
  const own = manifestAt(PACKAGE_ROOT);
  // Versions are exact, because on an old Node npm would quietly choose old releases.
  const tested = (...names: string[]): Record<string, unknown> =>
    Object.fromEntries(names.map((each) => [each, specIn(own, each)]));
  const linkNode = "caseboard link-node";
  const hook = (theirs.scripts?.prepare ?? linkNode) === linkNode ? "prepare" : "postprepare";
  const tsconfig = paths["tsconfig.json"];
  return {
    name,
    // These two change how a package's code is run and published, so they are added only where there is no code yet.
    ...(!("caseboard" in theirs) && !holdsCode(root) && { private: true, type: "module" }),
    scripts: {
      [hook]: linkNode,
      start: "caseboard dev",
      test: "vitest run",
      eval: "caseboard eval",
      typecheck: tsconfig === "tsconfig.json" ? "tsc" : `tsc -p ${tsconfig}`,
      deploy: "caseboard deploy",
    },
    dependencies: { caseboard: specIn(theirs, "caseboard") ?? specFor(root), ...tested("zod") },
    devDependencies: tested("@cloudflare/workers-types", "@types/node", "typescript", "vitest"),
    allowScripts: own.allowScripts,
    caseboard: {
      configs: [paths["wrangler.toml"], paths["wrangler.subagent.toml"]],
      try: { customerId: "ada", message: "The lamp in order 1042 arrived broken." },
    },
  };
}

function holdsCode(root: string): boolean {
  return readdirSync(root, { withFileTypes: true }).some((entry) =>
    entry.isDirectory()
      ? !/^(\.|node_modules$)/.test(entry.name)
      : /^\.[cm]?[jt]sx?$/.test(extname(entry.name)),
  );
}
