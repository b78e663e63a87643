import {
  createHash,
  createPrivateKey,
  createPublicKey,
  generateKeyPairSync,
  type KeyObject,
  X509Certificate,
} from "node:crypto";
import { existsSync, mkdirSync, readFileSync, statSync } from "node:fs";
import { isIP } from "node:net";
import { homedir } from "node:os";
import { join } from "node:path";
import { createSecureContext, type SecureContext } from "node:tls";
import * as x509 from "@peculiar/x509";
import { RecentMap } from "../../filters/hashes.ts";
import { messageOf, WarcError } from "../../io/errors.ts";
import { utf8 } from "../../platform/bytes.ts";
import { writeWholeFile } from "../files/whole-file.ts";

const ALGORITHM = { name: "ECDSA", namedCurve: "P-256", hash: "SHA-256" };
const DAY = 24 * 3_600_000;
const DAYS_VALID = { authority: 3650, host: 365 };
const HOSTS_KEPT = 1000;

/** It is not beside the archives, since those get copied and shared. */
export function usualCaDirectory(): string {
  return join(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "warc-streams");
}

const newKey = () => generateKeyPairSync("ec", { namedCurve: "P-256" }).privateKey;
const toPem = (key: KeyObject) => key.export({ type: "pkcs8", format: "pem" }) as string;
const publicPart = (key: KeyObject) => new Uint8Array(createPublicKey(key).export({ type: "spki", format: "der" }));

async function sign(
  subject: string,
  key: KeyObject,
  issuer: { name: string; key: KeyObject },
  days: number,
  extensions: x509.Extension[],
): Promise<string> {
  const secret = new Uint8Array(issuer.key.export({ type: "pkcs8", format: "der" }));
  const certificate = await x509.X509CertificateGenerator.create({
    subject,
    issuer: issuer.name,
    // A client's clock may be behind.
    notBefore: new Date(Date.now() - DAY),
    notAfter: new Date(Date.now() + days * DAY),
    publicKey: publicPart(key),
    signingKey: await crypto.subtle.importKey("pkcs8", secret, ALGORITHM, false, ["sign"]),
    signingAlgorithm: ALGORITHM,
    // Python refuses a certificate without the identifiers of both keys.
    extensions: [
      ...extensions,
      await x509.SubjectKeyIdentifierExtension.create(publicPart(key)),
      await x509.AuthorityKeyIdentifierExtension.create(publicPart(issuer.key)),
    ],
  });
  return `${certificate.toString("pem")}\n`;
}

/** The key and the certificate go into one file, so that two first runs at once cannot mix theirs up. */
async function makeKeyFile(path: string): Promise<void> {
  const own = { name: `CN=warc-streams proxy ${crypto.randomUUID().slice(0, 8)}`, key: newKey() };
  const certificate = await sign(own.name, own.key, own, DAYS_VALID.authority, [
    new x509.BasicConstraintsExtension(true, 0, true),
    new x509.KeyUsagesExtension(x509.KeyUsageFlags.keyCertSign | x509.KeyUsageFlags.cRLSign, true),
  ]);
  await writeWholeFile(path, [utf8(toPem(own.key) + certificate)], false, "private").catch(unlessExists);
}

function unlessExists(error: NodeJS.ErrnoException): void {
  if (error.code !== "EEXIST") throw error;
}

/** The proxy's own certificate authority. It signs a certificate for each host that a client asks for. */
export class Authority {
  /** The file that clients are told to trust. */
  readonly path: string;
  /** The hash of its public key, as Chromium takes it. */
  readonly fingerprint: string;
  readonly #certificate: string;
  readonly #issuer: { name: string; key: KeyObject };
  readonly #hostKey = newKey();
  readonly #contexts = new RecentMap<Promise<SecureContext>>(HOSTS_KEPT);

  private constructor(path: string, certificate: X509Certificate, key: KeyObject) {
    this.path = path;
    this.fingerprint = createHash("sha256").update(publicPart(key)).digest("base64");
    this.#certificate = certificate.toString();
    this.#issuer = { name: new x509.X509Certificate(this.#certificate).subject, key };
  }

  /** Makes it on first use. */
  static async open(directory: string): Promise<Authority> {
    const [path, keyPath] = [join(directory, "ca.pem"), join(directory, "ca-key.pem")];
    const refuse = (reason: string, cause?: unknown) => new WarcError("invalid-argument", reason, { cause });
    if (existsSync(path) && !existsSync(keyPath))
      throw refuse(`${path} has no key beside it; remove it, or name another directory for the CA`);
    mkdirSync(directory, { recursive: true, mode: 0o700 });
    if (!existsSync(keyPath)) await makeKeyFile(keyPath);
    if (process.platform !== "win32" && statSync(keyPath).mode & 0o077)
      throw refuse(`others can read ${keyPath}; run chmod 600 on it`);
    const [keyText, certificateText] = readFileSync(keyPath, "utf8").split(/(?=-----BEGIN CERTIFICATE)/);
    let authority: Authority;
    try {
      const certificate = new X509Certificate(certificateText);
      if (Date.parse(certificate.validTo) < Date.now()) throw new Error("it has expired");
      authority = new Authority(path, certificate, createPrivateKey(keyText));
    } catch (cause) {
      throw refuse(`${keyPath} cannot be used (${messageOf(cause)}); remove it and ca.pem to get new ones`, cause);
    }
    if (!existsSync(path)) await writeWholeFile(path, [utf8(authority.#certificate)], false).catch(unlessExists);
    return authority;
  }

  contextFor(host: string): Promise<SecureContext> {
    const context = this.#contexts.get(host) ?? this.#issue(host);
    this.#contexts.set(host, context);
    return context;
  }

  async #issue(host: string): Promise<SecureContext> {
    const certificate = await sign("O=warc-streams proxy", this.#hostKey, this.#issuer, DAYS_VALID.host, [
      new x509.SubjectAlternativeNameExtension([{ type: isIP(host) ? "ip" : "dns", value: host }]),
      new x509.KeyUsagesExtension(x509.KeyUsageFlags.digitalSignature, true),
      new x509.ExtendedKeyUsageExtension([x509.ExtendedKeyUsage.serverAuth]),
    ]);
    return createSecureContext({ key: toPem(this.#hostKey), cert: certificate + this.#certificate });
  }
}
