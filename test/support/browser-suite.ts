import { spawn } from "node:child_process";
import { mkdtempSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { stripVTControlCharacters } from "node:util";
import { build } from "esbuild";
import { launchChromium } from "./chromium.ts";
import { firefoxPreferences } from "./firefox.ts";
import { findProgram } from "./runtimes.ts";

const TIME_LIMIT = 15 * 60_000;

/** Firefox is only pointed at the page. */
function openInFirefox(url: string) {
  const profile = mkdtempSync(join(tmpdir(), "firefox-"));
  const lines = Object.entries(firefoxPreferences(Number(new URL(url).port))).map(
    ([name, value]) => `user_pref("${name}", ${JSON.stringify(value)});`,
  );
  writeFileSync(join(profile, "user.js"), lines.join("\n"));
  const child = spawn(findProgram("firefox-esr"), ["--headless", "--no-remote", "--profile", profile, url], {
    stdio: "ignore",
  });
  return { close: () => child.kill("SIGKILL") };
}

async function openInChromium(url: string) {
  const browser = await launchChromium();
  await (await browser.newPage()).goto(url);
  return browser;
}

/** Bundles the test files, runs them in a page, and gives what they printed. */
export async function runInBrowser(name: string, files: string[], site) {
  const contents = `
    import { runFiles } from "./test/support/run-files.ts";
    const lines = [];
    console.log = (...parts) => lines.push(parts.join(" "));
    addEventListener("unhandledrejection", (event) => lines.push("Unhandled: " + event.reason, "CRASHED"));
    runFiles([${files.map((path) => `["${path}", () => import("./${path}")]`)}])
      .catch((error) => lines.push(error, error.stack))
      .then(() => fetch("/report", { method: "POST", body: lines.join(" ") + (lines.includes("CRASHED") ? "CRASHED" : "") }));`;
  const { outputFiles } = await build({
    stdin: { contents, resolveDir: "." },
    bundle: true,
    format: "esm",
    write: false,
  });
  site.add("/suite.js", "text/javascript", outputFiles[0].contents);
  site.add(
    "/suite",
    "text/html",
    '<!doctype html><meta charset="utf-8"><script type="module" src="/suite.js"></script>',
  );
  const report = new Promise<string>((resolve) => {
    site.onReport = resolve;
    setTimeout(resolve, TIME_LIMIT, "The browser did not report.").unref();
  });
  const browser = await (name === "chromium" ? openInChromium : openInFirefox)(`${site.origin}/suite`);
  const output = stripVTControlCharacters(await report);
  await browser.close();
  console.log(output);
  return output;
}
