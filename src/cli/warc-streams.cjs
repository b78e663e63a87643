#!/usr/bin/env node
// CommonJS, because loading an ES module starts the thread pool, and fixes its size at four whatever the machine.
const cores = require("node:os").availableParallelism();
if (cores > 4) process.env.UV_THREADPOOL_SIZE ??= `${cores}`;
import("./main.js");
