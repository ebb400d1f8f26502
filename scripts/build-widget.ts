// Bundles the chat box into dist/assets/widget.js. Beside it go the HEIC decoder and the licences.
import { mkdir, readFile, writeFile } from "node:fs/promises";
import { build, type Plugin, transform } from "esbuild";

const FOLDER = "dist/assets/widget";
const LICENCES = [
  "preact/LICENSE",
  "marked/LICENSE",
  "idb-keyval/LICENCE",
  "eventsource-parser/LICENSE",
  "libheif-js/libheif/LICENSE",
];

const stylesAsText: Plugin = {
  name: "styles as text",
  setup({ onLoad }) {
    onLoad({ filter: /\.css$/ }, async ({ path }) => {
      const { code } = await transform(await readFile(path), { loader: "css", minify: true });
      return { contents: code, loader: "text" };
    });
  },
};

await build({
  entryPoints: ["widget/element.tsx"],
  outfile: `${FOLDER}.js`,
  tsconfig: "widget/tsconfig.json",
  plugins: [stylesAsText],
  banner: { js: "/*! Caseboard's chat box, MIT. Licences of what it includes: widget/LICENSES.txt */" },
  bundle: true,
  minify: true,
  // This form runs from a plain <script> as well as from a module.
  format: "iife",
  target: "es2022",
  logLevel: "warning",
});

await mkdir(FOLDER, { recursive: true });
// This build is slower than the WebAssembly one, which many sites' content security policies would block. It is
// under the LGPL, so it stays a file of its own. The two added lines make it a module that ignores a site's loaders.
const decoder = await readFile("node_modules/libheif-js/libheif/libheif.js", "utf8");
await writeFile(
  `${FOLDER}/libheif.js`,
  `let define, module, process;\n${decoder}\nexport default libheif;\n`,
);
const licences = LICENCES.map(
  async (path) => `${path.split("/")[0]}\n\n${await readFile(`node_modules/${path}`, "utf8")}`,
);
await writeFile(`${FOLDER}/LICENSES.txt`, (await Promise.all(licences)).join("\n\n"));
