// Bundles src/ into bundle/. Every file but index.html has a hash of its content in its name.
import { build } from "esbuild";
import { readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { basename } from "node:path";

rmSync("bundle", { recursive: true, force: true });
const { metafile } = await build({
  entryPoints: ["src/main.jsx", "src/styles/style.css", "src/icon.svg"],
  outdir: "bundle",
  entryNames: "[name]-[hash]",
  bundle: true,
  splitting: true,
  minify: true,
  metafile: true,
  format: "esm",
  target: "es2022",
  jsx: "automatic",
  jsxImportSource: "preact",
  loader: { ".woff2": "file", ".svg": "copy" },
  logLevel: "warning",
});

const built = (name) => readdirSync("bundle").find((file) => file.startsWith(`${name}-`));
const preloads = metafile.outputs[`bundle/${built("main")}`].imports
  .filter(({ kind }) => kind === "import-statement")
  .map(({ path }) => `<link rel="modulepreload" href="/workbench/${basename(path)}" />`);
const page = readFileSync("src/index.html", "utf8").replace("<!-- preloads -->", preloads.join(""));
writeFileSync(
  "bundle/index.html",
  page.replace(/\{(main|style|icon)\}/g, (_, name) => `/workbench/${built(name)}`),
);

// The licences of the bundled packages travel with their code.
const folders = new Set(
  Object.keys(metafile.inputs).flatMap((file) => file.match(/.*node_modules\/(@[^/]+\/)?[^/]+/g) ?? []),
);
const notices = [...folders].sort().flatMap((folder) =>
  readdirSync(folder)
    .filter((file) => /^licen[cs]e/i.test(basename(file)))
    .map((file) => `${folder.split("node_modules/").pop()}\n\n${readFileSync(`${folder}/${file}`, "utf8")}`),
);
writeFileSync("bundle/third-party-licences.txt", notices.join(`\n${"-".repeat(80)}\n`));
