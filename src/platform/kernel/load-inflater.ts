import { lazy } from "../lazy.ts";
import { kernelInflater } from "./kernel-inflater.ts";

export const loadInflater = lazy(async () => kernelInflater() ?? (await import("./fallback.ts")).fallbackInflater);
