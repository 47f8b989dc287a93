// Bundles the scripts and styles of the reports and of the served page into dist/report/pages.
import { readFileSync } from "node:fs";
import { basename, dirname } from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "esbuild";

const root = fileURLToPath(new URL("..", import.meta.url));
const options = {
  absWorkingDir: root,
  outdir: "dist/report/pages",
  bundle: true,
  minify: true,
  target: "es2022",
  loader: { ".html": "copy", ".svg": "copy" },
  logLevel: "warning",
};
const entries = ["radius-report.ts", "regions-report.ts", "report.css", "page.ts", "page.css", "page.html", "icon.svg"];

/** The licences of the packages in a bundle ask that their notices travel with it. */
function noticesOf({ outputs }) {
  const inputs = Object.values(outputs).flatMap((output) => Object.keys(output.inputs));
  const folders = new Set(inputs.flatMap((input) => input.match(/^.*node_modules\/(?:@[^/]+\/)?[^/]+\//) ?? []));
  const packagesByNotice = new Map();
  for (const folder of folders) {
    const path = `${root}/${folder}LICENSE`;
    const notice = readFileSync(path, "utf8").trim();
    packagesByNotice.set(notice, [...(packagesByNotice.get(notice) ?? []), basename(dirname(path))]);
  }
  return [...packagesByNotice].map(([notice, names]) => `/* ${names.join(", ")}: ${notice} */`).join("\n");
}

for (const entry of entries) {
  const entryPoints = [`src/report/browser/${entry}`];
  const { metafile } = await build({ ...options, entryPoints, write: false, metafile: true });
  await build({ ...options, entryPoints, footer: { js: noticesOf(metafile) } });
}
