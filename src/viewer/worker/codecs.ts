// The build points the library's lazy imports of Brotli and zstd here. They are most of the page's size, so they lie
// at its end as text, and a worker asks for one when it meets its first such body.
declare function importScripts(url: string): void;

const waiting = new Map<string, (script: string) => void>();

export async function loadCodec(name: string): Promise<unknown> {
  const script = await new Promise<string>((resolve) => {
    waiting.set(name, resolve);
    postMessage({ codec: name });
  });
  const url = URL.createObjectURL(new Blob([script], { type: "text/javascript" }));
  importScripts(url);
  URL.revokeObjectURL(url);
  return Reflect.get(globalThis, `${name}Codec`);
}

export function receiveCodec(name: string, script: string): void {
  waiting.get(name)?.(script);
}
