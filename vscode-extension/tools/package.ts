/** Bundles the extension and writes graticule.vsix. */

import { createVSIX } from "@vscode/vsce";
import { build } from "esbuild";
import { cpSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import * as path from "node:path";

import manifest from "../package.json";

const ROOT = path.dirname(__dirname);
const STAGE = path.join(ROOT, "dist");
const COPIED = [
  "README.md",
  "../LICENSE",
  "icons",
  "language-configuration.json",
  "snippets.json",
  "syntaxes",
];

/** The licences of the bundled libraries ask that their notices go with them. */
function notices(sources: string[]): string {
  const libraries = sources.flatMap(
    (file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? [],
  );
  return [...new Set(libraries)]
    .sort()
    .map((library) => {
      const folder = path.join(ROOT, library);
      const licence = readdirSync(folder).find((name) => /^licen[cs]e/i.test(name));
      if (!licence) throw new Error(`${library} has no licence file`);
      return `${path.basename(library)}\n\n${readFileSync(path.join(folder, licence), "utf8")}`;
    })
    .join("\n\n");
}

async function main(): Promise<void> {
  rmSync(STAGE, { recursive: true, force: true });
  const { metafile } = await build({
    absWorkingDir: ROOT,
    entryPoints: ["src/extension.ts"],
    outfile: path.join(STAGE, manifest.main),
    bundle: true,
    minify: true,
    keepNames: true,
    metafile: true,
    platform: "node",
    target: "node20",
    external: ["vscode"],
  });
  for (const file of COPIED) {
    cpSync(path.join(ROOT, file), path.join(STAGE, path.basename(file)), { recursive: true });
  }
  writeFileSync(path.join(STAGE, "NOTICES.txt"), notices(Object.keys(metafile.inputs)));
  const shipped = { ...manifest, scripts: undefined, devDependencies: undefined };
  writeFileSync(path.join(STAGE, "package.json"), JSON.stringify(shipped, undefined, 2));
  writeFileSync(path.join(STAGE, ".vscodeignore"), "");
  await createVSIX({
    cwd: STAGE,
    packagePath: path.join(ROOT, "graticule.vsix"),
    dependencies: false,
    allowMissingRepository: true,
  });
}

void main();
