const IN_FLIGHT = 16;

/** Fetches `count` pages and reads their bodies. `onProgress` is called after each. */
export async function fetchAll(fetch, { origin, count }, onProgress) {
  const total = { records: 0, bytes: 0 };
  async function fetchOn() {
    while (total.records < count) {
      const number = total.records++;
      const reader = (await fetch(`${origin}/${number}`)).body.getReader();
      for (let next = await reader.read(); !next.done; next = await reader.read()) total.bytes += next.value.length;
      onProgress?.(number + 1);
    }
  }
  await Promise.all(Array.from({ length: IN_FLIGHT }, fetchOn));
  return total;
}
