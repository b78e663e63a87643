import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { dirname, join, sep } from "node:path";
import ts from "typescript";
import { test } from "uvu";
import * as assert from "uvu/assert";

const files = readdirSync("src", { recursive: true }).filter((name) => name.endsWith(".ts"));
const sourceOf = (file) => readFileSync(join("src", file), "utf8");

/** The files of src that a module's text imports, lazily or not. */
function importsIn(file, text) {
  const specifiers = ts.preProcessFile(text).importedFiles.map(({ fileName }) => fileName);
  return specifiers.filter((name) => name.endsWith(".ts")).map((name) => join(dirname(file), name));
}

/** A path from a file back to itself, if there is one. */
function findCycle(graph) {
  const done = new Set();
  function visit(file, path) {
    if (path.includes(file)) return [...path.slice(path.indexOf(file)), file];
    if (done.has(file)) return undefined;
    for (const next of graph.get(file)) {
      const cycle = visit(next, [...path, file]);
      if (cycle) return cycle;
    }
    done.add(file);
  }
  for (const file of graph.keys()) {
    const cycle = visit(file, []);
    if (cycle) return cycle;
  }
}

test("imports point only down the list in docs/architecture.md, and index.ts is the one loose file", () => {
  const rows = [...readFileSync("docs/architecture.md", "utf8").matchAll(/^\| (`src\/.*?) \|/gm)].map(([, names]) =>
    names.match(/(?<=`src\/)[^`]+/g),
  );
  const folderOf = (file) => file.split(sep)[0];
  const rowOf = (file) => rows.findIndex((names) => names.includes(folderOf(file)));
  assert.equal(
    files.filter((file) => !file.includes(sep)),
    ["index.ts"],
  );
  for (const file of files) {
    assert.ok(rowOf(file) >= 0, `${file} is in no row`);
    for (const target of importsIn(file, sourceOf(file)))
      assert.ok(rowOf(target) > rowOf(file) || folderOf(target) === folderOf(file), `${file} imports ${target}`);
  }
});

test("the viewer uses only the public API", () => {
  const entries = Object.values(JSON.parse(readFileSync("deno.json", "utf8")).exports).map((path) => join(path));
  for (const file of files.filter((name) => name.startsWith("viewer"))) {
    for (const target of importsIn(file, sourceOf(file)))
      assert.ok(target.startsWith("viewer") || entries.includes(join("src", target)), `${file} imports ${target}`);
  }
});

test("no imports form a cycle at run time, lazy ones included", () => {
  const compilerOptions = { verbatimModuleSyntax: true, module: ts.ModuleKind.ESNext, target: ts.ScriptTarget.ESNext };
  const graph = new Map(files.map((file) => [file, importsIn(file, ts.transpile(sourceOf(file), compilerOptions))]));
  assert.ok(graph.get(join("cli", "main.ts")).includes(join("cli", "commands", "ls.ts")));
  assert.is(findCycle(graph)?.join(" > "), undefined);

  graph.get(join("platform", "bytes.ts")).push("index.ts");
  assert.ok(findCycle(graph));
});

test("who reads archives loads nothing of the proxy, the crawler or their libraries", () => {
  const loaded = new Set(["index.js", "node.js", "main.js"]);
  for (const name of loaded) {
    const code = name.endsWith(".js") ? readFileSync(join("dist/bundled", name), "utf8") : "";
    for (const [, target] of code.matchAll(/^(?:import|\} from|import .* from) "(?:\.\/)?(.*)";$/gm))
      loaded.add(target);
    assert.not.match(code, /^\/\/ src\/(node\/(proxy|crawl)|markup)\//m, name);
  }
  assert.ok([...loaded].some((name) => name.startsWith("chunk")));
  assert.not.match([...loaded].join(), /x509|cookie|robots|htmlparser/);
});

test("importing the library loads none of the modules that Node is slow to start", () => {
  const script = `await import("./dist/bundled/index.js"); await import("./dist/bundled/node.js");
    console.log(process.moduleLoadList.join("\\n"));`;
  const loaded = execFileSync(process.execPath, ["--input-type=module", "--eval", script], { encoding: "utf8" });
  assert.match(loaded, /^NativeModule fs$/m);
  assert.not.match(loaded, /^NativeModule (.*crypto|worker_threads|zlib|net|tls|http)$/m);
});

test.run();
