import { spawnSync } from "node:child_process";
import { existsSync, mkdirSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { dirname, join, relative } from "node:path";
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
      writeFileSync(file, code);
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

test("imports point only down the list in docs/architecture.md", () => {
  const layers = [...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| (`src\/.*?) \|/gm)].map(([, names]) =>
    names.match(/(?<=`src\/)[^`]+/g),
  );
  const layerOf = (path) => layers.findIndex((names) => names.includes(path.split("/")[0]));
  for (const file of readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"))) {
    assert.ok(layerOf(file) >= 0, `${file} is in no layer`);
    for (const [, specifier] of readFileSync(`src/${file}`, "utf8").matchAll(/(?:from |import\()"(\.[^"]+)"/g)) {
      assert.ok(
        layerOf(relative("src", join("src", dirname(file), specifier))) >= layerOf(file),
        `${file} imports ${specifier}`,
      );
    }
  }
});

test.run();
