import { lazy } from "../lazy.ts";
import { kernelDeflater } from "./deflater.ts";

export const loadDeflater = lazy(async () => kernelDeflater() ?? (await import("./fallback.ts")).fallbackDeflater);
