// A small crawl of an invented site, written by the library when it is asked for.
import { createRecord, type RecordInit, type WarcRecord, WarcWriter } from "../../index.ts";

const SITE = "https://lighthouse.example";
const STATIC = "https://static.lighthouse.example";
const API = "https://api.tides.example";

const STYLE = `body { margin: 0; font: 16px/1.55 Georgia, serif; color: #22303c; background: #fbf8f1 }
header { display: flex; gap: 12px; align-items: center; padding: 14px 28px; background: #12304a; color: #fff }
header a { margin-left: auto; color: #ffd68a }
main { padding: 4px 28px 28px }
h1 { margin: 18px 0 6px; font-size: 28px; line-height: 1.2 }
.view { display: block; width: 100%; height: 190px; object-fit: cover }
`;

const LOGO = `<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 32 32" width="28" height="28">
  <path d="M12 30l2-19h4l2 19z" fill="#f4efe4"/><path d="M13 20h6l.5 4h-7z" fill="#d9573b"/>
  <circle cx="16" cy="7" r="4" fill="#ffd68a"/>
</svg>`;

const ARTICLES = [
  ["", "The light on Gull Rock", "First lit in 1874, it still shows two white flashes every fifteen seconds."],
  ["history", "A short history", "The tower took three summers to build, as stone could be landed only in a calm."],
  ["keepers", "The keepers", "Three keepers shared the watch until the light was automated in 1988."],
  ["lens", "The lens", "The lens weighs three tonnes, and one finger can turn it."],
  ["visit", "Plan a visit", "Boats leave the harbour two hours before high water, when the weather allows."],
];

const page = (title: string, text: string) => `<!doctype html>
<html lang="en">
<meta charset="utf-8">
<title>${title}</title>
<link rel="stylesheet" href="${STATIC}/site.css">
<header><img src="${STATIC}/logo.svg" alt=""> <b>Gull Rock Lighthouse</b> <a href="/tickets">Tickets</a></header>
<img class="view" src="${STATIC}/dusk.jpg" alt="The rock at dusk">
<main>
  <h1>${title}</h1>
  <p>${text}</p>
  <p><a href="/">Home</a> · <a href="/history">History</a> · <a href="/keepers">Keepers</a> · <a href="/lens">The lens</a></p>
  <p>This page, its stylesheet and its pictures are separate records. Nothing here comes from the network.</p>
</main>
`;

function paintDusk(): Promise<Blob> {
  const canvas = new OffscreenCanvas(900, 280);
  const brush = canvas.getContext("2d") as OffscreenCanvasRenderingContext2D;
  const sky = brush.createLinearGradient(0, 0, 0, 200);
  sky.addColorStop(0, "#27476e");
  sky.addColorStop(1, "#f6b078");
  const shapes: [string | CanvasGradient, string][] = [
    [sky, "M0 0h900v280H0z"],
    ["#ffe3a8", "M220 200a40 40 0 0 1 80 0z"],
    ["#ffe3a855", "M630 66L200 20v90z"],
    ["#1b3c5a", "M0 200h900v80H0z"],
    ["#f4efe4", "M612 190l9-114h18l9 114z"],
    ["#d9573b", "M617 124h26l2 22h-30zM617 58l13-14 13 14z"],
    ["#ffd68a", "M621 58h18v18h-18z"],
    ["#10222f", "M500 230l70-38 40-10h50l50 22 50 26z"],
  ];
  for (const [fill, path] of shapes) {
    brush.fillStyle = fill;
    brush.fill(new Path2D(path));
  }
  return canvas.convertToBlob({ type: "image/jpeg", quality: 0.8 });
}

export async function sample(): Promise<File> {
  let clock = Date.UTC(2024, 4, 18, 9, 30);
  const fields = { software: "warc-streams", description: "A sample crawl of an invented site" };
  const name = "sample.warc.gz";
  const records = [
    createRecord({ type: "warcinfo", date: new Date(clock), headers: { "WARC-Filename": name }, fields }),
  ];

  function exchange(url: string, answer: Partial<RecordInit>): WarcRecord {
    clock += 2000;
    const date = new Date(clock);
    const response = createRecord({ type: "response", url, date, ...answer });
    const http = { headers: { Host: new URL(url).host, "User-Agent": "warc-streams", Accept: "*/*" } };
    records.push(
      response,
      createRecord({ type: "request", url, date, http, headers: { "WARC-Concurrent-To": response.id } }),
    );
    return response;
  }
  const answer = (type: string, body: RecordInit["body"], status = 200) => ({
    http: { status, headers: { "Content-Type": type, "Cache-Control": "max-age=3600" } },
    body,
  });

  const html = "text/html; charset=utf-8";
  const [home] = ARTICLES.map(([path, title, text]) => exchange(`${SITE}/${path}`, answer(html, page(title, text))));
  exchange(`${STATIC}/site.css`, answer("text/css", STYLE));
  exchange(`${STATIC}/logo.svg`, answer("image/svg+xml", LOGO));
  exchange(`${STATIC}/dusk.jpg`, answer("image/jpeg", await paintDusk()));
  const tides = Array.from({ length: 48 }, (_, hour) => ({
    time: new Date(Date.UTC(2024, 4, 18, hour)),
    metres: Number((2.6 + 1.9 * Math.sin(hour / 1.977)).toFixed(2)),
  }));
  exchange(`${API}/v1/gull-rock?days=2`, answer("application/json", JSON.stringify({ open: true, tides })));
  exchange(`${SITE}/robots.txt`, answer("text/plain", "User-agent: *\nAllow: /\n"));
  exchange(`${SITE}/tickets`, { http: { status: 301, headers: { Location: `${SITE}/visit` } } });
  exchange(`${SITE}/shop`, answer(html, page("Not found", "The shop has closed for good."), 404));
  exchange(`${SITE}/`, {
    type: "revisit",
    http: answer(html, null).http,
    headers: { "WARC-Refers-To": home.id, "WARC-Payload-Digest": home.headers.get("warc-payload-digest") ?? "" },
  });

  const parts: Uint8Array<ArrayBuffer>[] = [];
  const writer = new WarcWriter(new WritableStream({ write: (part) => void parts.push(part.slice()) }));
  await writer.writeAll(records);
  await writer.close();
  return new File(parts, name);
}
