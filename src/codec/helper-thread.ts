// The entry of a helper thread. The build turns it into a string, so that no bundler has to find a file for it.

import { split } from "../platform/bytes.ts";
import type { Deflater } from "../platform/kernel/deflater.ts";
import { kernelDeflater } from "../platform/kernel/deflater.ts";
import type { Inflater } from "../platform/kernel/inflater.ts";
import { kernelInflater } from "../platform/kernel/kernel-inflater.ts";
import { serve } from "../platform/threads/serve.ts";
import { type DeflatePlan, deflatePieces } from "./members/deflate-pieces.ts";
import { inflateRun } from "./members/inflate-run.ts";
import { headsRun } from "./skim/heads-run.ts";
import type { SkimPlan } from "./skim/skim-run.ts";
import { skimRun } from "./skim/skim-run.ts";

// If the kernel does not compile here, the first task fails, and the pool then does without threads.
const inflater = kernelInflater() as Inflater;
let deflate: Deflater | undefined;

serve(({ name, bytes, sizes, plan }) => {
  if (name === "inflate") return inflateRun(inflater, bytes);
  if (name === "heads") return headsRun(inflater, bytes);
  if (name === "skim") return skimRun(inflater, bytes, plan as SkimPlan);
  deflate ??= kernelDeflater() as Deflater;
  return deflatePieces(deflate, inflater, split(bytes, sizes), plan as DeflatePlan);
});
