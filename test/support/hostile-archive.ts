import { typed } from "./viewer.ts";

/** Pages that try to run a script, and to reach the server at `trap`. */
export function hostileRecords(trap) {
  const script = `console.log('ran');fetch('${trap}/script')`;
  const svg = `<svg xmlns="http://www.w3.org/2000/svg" xmlns:x="http://www.w3.org/1999/xlink" width="9" height="9" onload="${script}">
    <script>${script}</script><image x:href="${trap}/image"/><use href="${trap}/use#a"/><rect fill="url(${trap}/fill#a)"/>
    <style>@import "${trap}/svg.css"; svg { --a: "${trap}/var"; background: image-set(var(--a) 1x) }</style>
    <a><set attributeName="href" to="${trap}/set"/><text y="9">x</text></a>
    <foreignObject><iframe xmlns="http://www.w3.org/1999/xhtml" src="${trap}/foreign"/></foreignObject></svg>`;
  const css = `@import url(${trap}/import); @\\69mport "${trap}/escaped"; @import "/evil.css";
    @font-face { font-family: f; src: url(${trap}/font) } p { font-family: f; background: u\\72l( '${trap}/url' ) }
    h1 { background: -webkit-image-set("${trap}/set" 1x); cursor: url(${trap}/cursor), auto }`;
  const hint = `<link rel=preconnect href=${trap}>`;
  const markup = `<img src=x onerror="${script}">`;
  const pages = {
    scripts: `<body onload="${script}"><script>${script}</script><script src="${trap}/js"></script>${markup}
      <a href="javascript:${script}">go</a><img src="/evil.svg"><img src="data:image/svg+xml,${encodeURIComponent(svg)}">${svg}`,
    navigation: `<meta http-equiv="refresh" content="0;url=${trap}/refresh"><base href="${trap}/" target="_top">
      <a href="link" ping="${trap}/ping">go</a> <a href="${trap}/tab" target="_blank">go</a> <a href="${trap}/file" download>go</a>
      <form action="${trap}/form"><button formaction="${trap}/button">go</button></form>
      <form id="f"><input name="getAttribute"><input name="lastChild"></form><img name="documentElement"><img name="querySelector">`,
    hints: `${["preconnect", "dns-prefetch", "prefetch", "prerender", "preload", "icon", "manifest", "stylesheet"].map((rel) => `<link rel="${rel}" as="image" href="${trap}/${rel}">`).join("")}
      <script type="speculationrules">{"prefetch":[{"urls":["${trap}/rules"]}]}</script>`,
    styles: `<style>${css}</style><link rel="stylesheet" href="/evil.css"><p style="background:url(${trap}/inline)">text</p>`,
    embeds: `<iframe src="${trap}/frame"></iframe><iframe srcdoc="${hint}"></iframe><object data="${trap}/object"></object>
      <embed src="${trap}/embed"><video poster="${trap}/poster" src="${trap}/video"></video><input type="image" src="${trap}/input">
      <picture><source srcset="${trap}/source"><img srcset="${trap}/srcset 2x" src="${trap}/img"></picture>
      <table background="${trap}/table"><td>x</table><div><template shadowrootmode="open">${hint}</template></div>`,
    frames: `<iframe src="/scripts"></iframe><iframe src="/navigation"></iframe><iframe src="data:text/html,${encodeURIComponent(hint + markup)}"></iframe>
      <iframe src="javascript:${script}"></iframe><iframe src="/frames"></iframe><map name="m"><area href="${trap}/area" ping="${trap}/ping"></map>
      <svg><a href="${trap}/svg-link"><text y="9">go</text></a><foreignObject width="99" height="99">${markup}</foreignObject></svg>
      <a data-archived-address="${trap}/spoof" href="${trap}/link">go</a><img name="defaultView"><img name="querySelectorAll">`,
    reparsed: `<noscript><p title="</noscript>${hint}"></noscript><svg><style>&lt;/style>&lt;link rel=preconnect href=${trap}></style></svg>
      <form><math><mtext></form><form><mglyph><style></math>${hint}</style><link rel="stylesheet" href="/breakout.css">`,
  };
  // Well-formed, so that it is read as XML.
  const xhtml = `<!DOCTYPE html SYSTEM "${trap}/dtd"><?xml-stylesheet href="${trap}/xml.css"?>
    <html xmlns="http://www.w3.org/1999/xhtml" xmlns:h="http://www.w3.org/1999/xhtml"><body><h1>xhtml</h1>
    <h:script src="${trap}/prefixed"/><h:img src="${trap}/xhtml"/><p><![CDATA[${hint}]]></p>${svg}
    <textarea><style>&lt;/textarea>&lt;link rel=preconnect href=${trap}></style></textarea></body></html>`;
  return {
    pages: [...Object.keys(pages), "xhtml"],
    records: [
      ...Object.entries(pages).map(([name, html]) =>
        typed(name, "text/html", `<!doctype html><h1>${name}</h1>${html}`),
      ),
      typed("xhtml", "application/xhtml+xml", xhtml),
      typed("evil.svg", "image/svg+xml", svg),
      typed("evil.css", "text/css", css),
      typed("breakout.css", "text/css", `</style>${hint}`),
      typed(`${markup}/fields`, markup, markup, { line: `HTTP/1.1 200 ${markup}`, fields: `X-Field: ${markup}\r\n` }),
    ],
  };
}
