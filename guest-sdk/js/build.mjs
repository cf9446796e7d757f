/**
 * @file Builds the extension in the current folder: `node build.mjs COMPONENTIZE_JS OUT`.
 *
 * This calls the library behind that program, since the program itself fails to read a WIT file.
 */

import { readFile, writeFile } from "node:fs/promises";
import { resolve } from "node:path";
import process from "node:process";
import { pathToFileURL } from "node:url";

const [program = "", out = ""] = process.argv.slice(2);

try {
  const { componentize } = await import(new URL("componentize.js", pathToFileURL(program)).href);
  const { component } = await componentize({
    sourcePath: resolve("jobweir-sdk/js/component.js"),
    witWorld: await readFile("jobweir-sdk/wit/extension.wit", "utf8"),
    worldName: "extension",
    disableFeatures: ["http", "fetch-event"],
  });
  await writeFile(out, component);
} catch (error) {
  console.error(error instanceof Error ? error.message : error);
  process.exitCode = 1;
}
