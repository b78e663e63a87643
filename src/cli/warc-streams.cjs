#!/usr/bin/env node
// Brotli and zstd run on libuv's threads. This is CommonJS because loading an ES module fixes their number at four.
const cores = require("node:os").availableParallelism();
if (cores > 4) process.env.UV_THREADPOOL_SIZE ??= `${cores}`;
import("./main.js");
