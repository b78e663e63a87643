import { readWarc } from "../../dist/index.js";

export async function sha256(bytes) {
  return btoa(String.fromCharCode(...new Uint8Array(await crypto.subtle.digest("SHA-256", bytes))));
}

/** What two readers must agree on. */
export async function summarize(source) {
  const rows = [];
  for await (const { offset, length, type, url, http, body } of readWarc(source)) {
    rows.push([offset, length, type, url ?? null, http?.status ?? null, await sha256(await body.bytes())]);
  }
  return JSON.stringify(rows);
}
