import { spawn } from "node:child_process";
import { once } from "node:events";
import { job } from "./measure.ts";

/** Runs `use` with a server of the packed pages, in a process of its own. */
export async function withServer(
  pages: string,
  mode: string,
  use: (site: { origin: string; count: number }) => Promise<void>,
) {
  const server = spawn(process.execPath, [job("server"), pages, mode], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    await use(JSON.parse((await once(server.stdout, "data")).toString()));
  } finally {
    server.kill();
  }
}
