// npm start [-- URL...]: archives some pages with the command, lists the records, and reads the pages back offline.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { fileURLToPath } from "node:url";
import { replayFetch } from "warc-streams";
import { openArchive } from "warc-streams/node";
import { startSite } from "./site.js";

const command = fileURLToPath(new URL("warc-streams.cjs", import.meta.resolve("warc-streams")));
const directory = `archives/${new Date().toISOString().replace(/\D/g, "")}`;
const site = process.argv.length > 2 ? undefined : await startSite();
const urls = site?.urls ?? process.argv.slice(2);

async function run(...args) {
  console.log(`\n$ warc-streams ${args[0]} ${args[0] === "fetch" ? "URL... -o " : ""}${directory}`);
  const env = site ? { ...process.env, NO_PROXY: "*", no_proxy: "*" } : process.env;
  const [code] = await once(spawn(process.execPath, [command, ...args], { stdio: "inherit", env }), "close");
  if (code > 1) process.exit(code);
  process.exitCode ||= code;
}

await run("fetch", ...urls, "-o", directory);
site?.close();
await run("ls", directory);

console.log("\nRead back from the archive, with no network:");
const offline = replayFetch(await openArchive(directory));
for (const url of urls) {
  try {
    const response = await offline(url);
    const text = await response.text();
    const excerpt = (/<title[^>]*>([^<]*)/i.exec(text)?.[1] ?? text).replace(/[\p{C}\s]+/gu, " ").slice(0, 60);
    console.log(`  ${response.status} ${response.url}  ${text.length} characters: ${excerpt}`);
  } catch (error) {
    console.log(`  ${error.message}`);
  }
}
