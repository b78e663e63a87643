import { receiveCodec } from "./codecs.ts";
import { type JobContext, messageOf } from "./job.ts";
import { pausePasses } from "./pass.ts";
import { content, describe, verify } from "./records.ts";
import { sample } from "./sample.ts";
import { saveBody, saveRecords } from "./save.ts";
import { check, scan } from "./scan.ts";
import { search } from "./search.ts";

const JOBS = { scan, check, search, describe, content, verify, saveBody, saveRecords, sample };
export type Jobs = typeof JOBS;

export type ToWorker =
  | { id: number; job: keyof Jobs; input: unknown }
  | { abort: number }
  | { pause: number }
  | { codec: string; script: string };

export type FromWorker =
  { id: number; update: unknown } | { id: number; result: unknown } | { id: number; error: string } | { codec: string };

const running = new Map<number, AbortController>();
const send = (message: FromWorker) => postMessage(message);

addEventListener("message", async ({ data }: MessageEvent<ToWorker>) => {
  if ("codec" in data) return receiveCodec(data.codec, data.script);
  if ("pause" in data) return pausePasses(data.pause);
  if ("abort" in data) return running.get(data.abort)?.abort();
  const { id } = data;
  const controller = new AbortController();
  running.set(id, controller);
  const job = JOBS[data.job] as (input: unknown, context: JobContext<unknown>) => Promise<unknown>;
  try {
    send({
      id,
      result: await job(data.input, { signal: controller.signal, report: (update) => send({ id, update }) }),
    });
  } catch (error) {
    send({ id, error: messageOf(error) });
  }
  running.delete(id);
});
