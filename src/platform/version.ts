/** The package's version, as in package.json. */
export const VERSION = "0.1.0";
export const SOFTWARE = `warc-streams/${VERSION}`;
