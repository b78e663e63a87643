import { Redactor } from "../../captures/secrets/redactor.ts";
import { ignore } from "../../io/async/iterate.ts";
import type { WarcError } from "../../io/errors.ts";
import { messageOf } from "../../io/errors.ts";
import type { ProxyOptions, RunningProxy } from "../../node/proxy/start.ts";
import { startProxy } from "../../node/proxy/start.ts";
import { asUsageError, defineCommand, parsePort, UsageError } from "../command.ts";
import { ARCHIVE_FLAGS, archiveOptions, sayRecovered } from "../fetch-flags.ts";
import { fetchRules } from "../fetch-rules.ts";
import { checkOutputName, print } from "../output.ts";
import { RULE_FLAGS } from "../rule-flags.ts";
import { onStopSignal, say } from "../terminal.ts";

const { "user-agent": _, ...STORING_FLAGS } = ARCHIVE_FLAGS;

/** Text as one word for a shell. */
const quoted = (text: string) => (/^[\w./:@-]+$/.test(text) ? text : `'${text.replaceAll("'", "'\\''")}'`);

function explainTrust({ url, caPath, caFingerprint }: RunningProxy): void {
  const ca = quoted(caPath);
  say(`For HTTPS, tell each client to trust ${caPath}. It is installed nowhere.`);
  say(`  curl      curl --proxy ${url} --cacert ${ca} URL`);
  say(
    `  Node      HTTPS_PROXY=${url} HTTP_PROXY=${url} NODE_EXTRA_CA_CERTS=${ca} NODE_USE_ENV_PROXY=1 node scraper.js`,
  );
  say(
    `  Python    HTTPS_PROXY=${url} HTTP_PROXY=${url} REQUESTS_CA_BUNDLE=${ca} SSL_CERT_FILE=${ca} python scraper.py`,
  );
  say(
    `  Chromium  chromium --user-data-dir="$(mktemp -d)" --proxy-server=${url} --ignore-certificate-errors-spki-list=${caFingerprint}`,
  );
  say("Ctrl-C stops the proxy.");
}

export const command = defineCommand({
  usage: ["DIR_OR_FILE"],
  about: `Runs an HTTP proxy that archives all that passes through it, or answers from the archive. It prints its URL, and
how clients can trust its CA. --proxy is an upstream proxy, and the rules decide what is stored, not what is fetched.`,
  flags: {
    port: { short: "p", value: "N", help: "the port; by default, any free one" },
    host: { value: "ADDRESS", help: "listen here, not on 127.0.0.1; any but a loopback one needs a password" },
    password: { value: "TEXT", help: "what clients must give, with any user name; default: WARC_PROXY_PASSWORD" },
    "ca-dir": { value: "DIR", help: "where ca.pem and its key are kept; default: ~/.config/warc-streams" },
    replay: { value: "MODE", help: '"only" never connects; "missing" records what the archive lacks' },
    "ignore-param": { value: "NAME", multiple: true, help: "in replay, a query parameter that may differ" },
    "ignore-field": { value: "NAME", multiple: true, help: "in replay, a field of a request's body that may differ" },
    ...STORING_FLAGS,
    timeout: { value: "DURATION", help: "the longest that a server may stay silent; default: 5m" },
    ...RULE_FLAGS,
  },
  examples: ["archives/ --port 8080 --dedupe", "archives/ --port 8080 --replay only"],
  async run(operands, values) {
    if (operands.length !== 1) throw new UsageError("name one directory or file");
    if (values.replay !== "only") checkOutputName(operands[0], "a directory or a WARC", /^warc$/);
    const hiding = new Redactor({ redact: values.redact });
    const rules = await fetchRules(values, (url) => hiding.url(url), { retries: false });
    let stop = ignore;
    const stopped = new Promise<void>((resolve) => (stop = resolve));
    const proxy: RunningProxy = await startProxy(operands[0], {
      ...archiveOptions({ timeout: "5m", ...values }),
      port: parsePort(values.port),
      host: values.host,
      password: values.password ?? (process.env.WARC_PROXY_PASSWORD || undefined),
      caDirectory: values["ca-dir"],
      replay: values.replay as ProxyOptions["replay"],
      ignoreParams: values["ignore-param"],
      ignoreFields: values["ignore-field"],
      accept: rules.acceptCapture,
      onError(error, url) {
        say((error as WarcError).code === "not-archived" ? messageOf(error) : `${url}: ${messageOf(error)}`);
        // It must not go on passing requests that are not stored.
        if (proxy.archive?.hasFailed) stop();
      },
    }).catch(asUsageError);
    const forgetSignals = onStopSignal(stop);
    if (proxy.archive) sayRecovered(proxy.archive);
    await print(`${proxy.url}\n`);
    explainTrust(proxy);
    await stopped;
    await proxy.close().finally(forgetSignals);
    return 0;
  },
});
