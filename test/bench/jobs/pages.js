/** Loads what the writers write: a line of JSON with each page's URL, headers and size, then all the bodies. */
export function unpackPages(bytes) {
  let at = bytes.indexOf(10) + 1;
  return JSON.parse(new TextDecoder().decode(bytes.subarray(0, at))).map(({ url, headers, size }) => {
    at += size;
    return { url, headers, body: bytes.subarray(at - size, at) };
  });
}
