import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { test } from "uvu";
import * as assert from "uvu/assert";

const pages = [
  "README.md",
  ...readdirSync("docs")
    .filter((name) => name.endsWith(".md"))
    .map((name) => `docs/${name}`),
];

test("the code samples in the docs type-check against the built package", () => {
  const folder = ".cache/doc-samples";
  rmSync(folder, { recursive: true, force: true });
  mkdirSync(folder, { recursive: true });
  const files = pages.flatMap((page) =>
    [...readFileSync(page, "utf8").matchAll(/^```ts\n([\s\S]*?)^```/gm)].map(([, code], index) => {
      const file = `${folder}/${page.replace(/\W/g, "-")}-${index + 1}.ts`;
      const deno = "declare const Deno: Record<'stdin' | 'stdout', TransformStream<Uint8Array, Uint8Array>>;\n";
      writeFileSync(file, code.includes("Deno.") ? deno + code : code);
      return file;
    }),
  );
  assert.ok(files.length > 10);
  const flags = [
    "--ignoreConfig",
    "--noEmit",
    "--strict",
    "--module",
    "nodenext",
    "--target",
    "es2022",
    "--types",
    "node",
  ];
  const { status, stdout } = spawnSync("node_modules/.bin/tsc", [...flags, ...files], { encoding: "utf8" });
  assert.is(status, 0, stdout);
});

test("the links in the docs lead somewhere", () => {
  for (const page of pages) {
    for (const [, target] of readFileSync(page, "utf8").matchAll(/\]\((?!https?:|#)([^)#]+)/g))
      assert.ok(existsSync(join(dirname(page), target)), `${page}: ${target}`);
  }
});

test.run();
