// Imitations of block pages and soft 404s, model-written and model-labelled. Each takes the facts of one request.

/** The facts of request number `index`. `random(below)` gives a whole number. */
export function visit(origin, index, random) {
  const pick = (items) => items[random(items.length)];
  const from = (alphabet) => (length) => Array.from({ length }, () => pick(alphabet)).join("");
  const lower = "abcdefghijklmnopqrstuvwxyz";
  const [digits, hex, letters] = ["0123456789", "0123456789abcdef", lower].map(from);
  const words = "garden winter report travel market history kitchen river music planet window silver".split(" ");
  const phrase = [pick(words), pick(words), pick(words)];
  const path = pick([
    `/${phrase.join("/")}-${index}.html`,
    `/${phrase.join("-")}/${index}`,
    `/p/${index}/${phrase[0]}`,
  ]);
  return {
    url: origin + path,
    path,
    phrase,
    digits,
    hex,
    letters,
    random,
    base62: from(`${lower}${lower.toUpperCase()}0123456789`),
    uuid: () => [8, 4, 4, 4, 12].map(hex).join("-"),
    ip: `${1 + random(222)}.${random()}.${random()}.${random()}`,
    date: new Date(Date.UTC(2024, 0, 1) + random(400 * 86_400) * 1000),
  };
}

const page = (title, body, head = "") =>
  `<!doctype html><html><head><title>${title}</title>${head}</head><body>${body}</body></html>`;

/** The kinds that the rule was designed for. */
export const FAMILIAR = {
  "ray ID": ({ hex, ip }) =>
    page(
      "Attention Required",
      `<h1>Sorry, you have been blocked</h1><p>This website uses a security service to protect itself.</p>
      <p>Ray ID: <strong>${hex(16)}</strong> &bull; Your IP: <span>${ip}</span></p>`,
      `<script nonce="${hex(24)}">window.options={ray:"${hex(16)}"}</script>`,
    ),
  "support ID": ({ digits }) =>
    page("Request Rejected", `The requested URL was rejected.<br><br>Your support ID is: ${digits(19)}<br>`),
  "reference and echo": ({ url, hex, date }) =>
    page(
      "Access Denied",
      `You don't have permission to access "${url.replace(/[:/.]/g, (mark) => `&#${mark.charCodeAt(0)};`)}" here.
      <p>Reference&#32;&#35;18&#46;${hex(8)}&#46;${date.getTime() / 1000}&#46;${hex(7)}`,
    ),
  "time and wait": ({ date, random, base62 }) =>
    page("Slow down", `<p>Blocked at ${date.toUTCString()}. Try again in ${random(90)} seconds.<p>Token ${base62(12)}`),
  "bare short token": ({ random }) =>
    page("Blocked", `<p>Quote ${(36 ** 5 + random(35 * 36 ** 5)).toString(36)} when you write to us.</p>`),
  "soft 404": ({ path }) => page("Oops", `<nav>Home News Shop</nav><p>The page ${path} was not found.</p>`),
};

/** Written after the rule, and never used to tune it. */
export const HELD_OUT = {
  "content network": ({ base62, date }) =>
    page(
      "ERROR: The request could not be satisfied",
      `<h1>403 ERROR</h1>Request blocked. We can't connect to the server for this app or website at this time.
      <pre>Generated ${date.toUTCString()}\nRequest ID: ${base62(20)}-${base62(12)}_${base62(20)}==</pre>`,
    ),
  "cache server": ({ digits, random }) =>
    page(
      "403 Forbidden",
      `<h3>Guru Meditation:</h3><p>XID: ${digits(5 + random(5))}</p><p>Details: cache-fra${digits(5)}-FRA ${digits(10)}</p>`,
    ),
  "framed incident": ({ digits, hex }) =>
    `<html><body><iframe src="/_Resource?xinfo=${digits(9)}&cts=${hex(32)}">Request unsuccessful.
    Incident ID: ${digits(18)}-${digits(17)}</iframe></body></html>`,
  "table of details": ({ ip, url, date, digits }) =>
    page(
      "Website Firewall",
      `<table><tr><td>Your IP:<td>${ip}<tr><td>URL:<td>${url}<tr><td>Block reason:<td>Bad bot access attempt.
      <tr><td>Time:<td>${date.toISOString().replace("T", " ").slice(0, 19)}<tr><td>Server:<td>${digits(5)}</table>`,
    ),
  proxy: ({ url, date }) =>
    page(
      "ERROR",
      `<p>The following error was encountered while trying to retrieve the URL: <a href="${url}">${url}</a></p>
      <p><b>Access Denied.</b></p><p>Generated ${date.toString()} by gateway (proxy/5.7)</p>`,
    ),
  German: ({ date, uuid }) =>
    page(
      "Zugriff verweigert",
      `<p>Ihre Anfrage wurde am ${date.getUTCDate()}.${date.getUTCMonth() + 1}.${date.getUTCFullYear()} um
      ${date.toISOString().slice(11, 16)} Uhr blockiert.</p><p>Vorgangsnummer: ${uuid()}</p>`,
    ),
  Chinese: ({ date, hex, ip }) =>
    page(
      "网站防火墙",
      `<p>您的请求带有不合法参数，已被拦截！</p><p>时间：${date.getUTCFullYear()}年${date.getUTCMonth() + 1}月${date.getUTCDate()}日
      ${date.toISOString().slice(11, 19)}，来源：${ip}，编号：${hex(20)}</p>`,
    ),
  "script challenge": ({ base62, hex, digits }) =>
    page(
      "One moment",
      `<noscript>Enable JavaScript and cookies to continue</noscript><form action="?t=${base62(40)}">
      <input type=hidden value="${hex(64)}"></form><script>var ${base62(6)}=${digits(9)};solve("${base62(300)}")</script>`,
    ),
  "American time": ({ date, base62 }) =>
    page(
      "Limited",
      `Your access to this site has been limited. Generated on
      ${date.toLocaleString("en-US", { dateStyle: "full", timeStyle: "medium", timeZone: "UTC" })}. Quote ${base62(24)}.`,
    ),
  "shop 404": ({ phrase, random }) =>
    page(
      "Shop",
      `<nav>Basket (0) Sale New in</nav><h1>We could not find anything for “${phrase[0]}”</h1>
      <footer>Rendered in 0.${100 + random(900)} s with 14 queries</footer>`,
    ),
};

/** Known to pass the rule, since what varies reads as content. */
export const BEYOND = {
  "changing suggestions": ({ phrase, letters }) =>
    page("Oops", `<p>That page is gone.</p><aside>Popular today: ${phrase[2]} ${letters(5)}</aside>`),
};
