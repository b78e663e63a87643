/** Loads test files into uvu's queue, as its own runner does, and runs them. */
export async function runFiles(files) {
  globalThis.UVU_DEFER = 1;
  const { exec } = await import("uvu");
  for (const [index, [name, load]] of files.entries()) {
    globalThis.UVU_QUEUE.push([name]);
    globalThis.UVU_INDEX = index;
    await load();
  }
  await exec(false);
}
