import { spawn } from "node:child_process";
import { once } from "node:events";
import { job } from "./measure.ts";

type Use = (site: { origin: string; count: number }) => Promise<void>;

/** Runs `use` with one of the jobs that serve, in a process of its own. */
export async function withServerJob(name: string, args: string[], use: Use) {
  const server = spawn(process.execPath, [job(name), ...args], { stdio: ["ignore", "pipe", "inherit"] });
  try {
    await use(JSON.parse((await once(server.stdout, "data")).toString()));
  } finally {
    server.kill();
  }
}

/** The same with a server of the packed pages. */
export const withServer = (pages: string, mode: string, use: Use) => withServerJob("server", [pages, mode], use);
