import { chromium } from "playwright-core";
import { findProgram } from "./runtimes.ts";

export function launchChromium({ args = [], ...options } = {}) {
  return chromium.launch({
    executablePath: findProgram("chromium"),
    args: ["--disable-gpu", "--disable-quic", ...args],
    ...options,
  });
}
