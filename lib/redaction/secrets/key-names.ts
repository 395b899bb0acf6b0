/**
 * What a name says of its value. A password may be any text, even a word or a phrase. A token is one string.
 * A doubtful name ("key", "code") holds a secret only when the value looks like one too.
 */
export type Secrecy = "password" | "token" | "header" | "doubtful";

const NAMES: readonly [Secrecy, RegExp][] = [
  ["header", /(?:authorization|cookies?)$/],
  [
    "password",
    /(?:pass_?(?:word|wd|wort|phrase|code)s?|pwd|secrets?|(?:^|_|db|require|store|key)pass|(?:^|_)(?:pw|psw|pin|psk|t?otp)|verification_code|mnemonic|seed_phrase|contraseña|senha|kennwort|пароль|パスワード|密码)(?=$|_)/,
  ],
  [
    "doubtful",
    /(?:^|_)(?:page|next|continuation|idempotency|max|min|input|output|total|eos|bos|pad|stop|unexpected)_token$/,
  ],
  [
    "token",
    /(?:token|credentials?|(?:api|app|access|account|secret|private|priv|signing|encryption|master|license|licence|subscription|client|consumer|auth|routing|integration|service|role|shared|session|admin|deploy|ssh|write|functions|hmac|aes)_?keys?|(?:^|_)(?:jwt|bearer|cvv|cvc|ssn|creds|csrf|xsrf|card_number|auth_code|code_verifier)|sess(?:ion)?_?id|(?:access|refresh|api|auth)_tokens)(?=$|_)/,
  ],
  [
    "doubtful",
    /(?:^|_)(?:key|auth|authentication|sig|sign|signature|session|sid|code|salt|hmac|ticket|assertion|pat)$/,
  ],
];

/** A name such as "token_count" or "secretArn" describes a secret, and holds none. */
const DESCRIBES =
  /_(?:counts?|types?|limits?|names?|arn|ur[il]|path|file|dir|len|length|size|usage|used|budget|errors?|exception|failed|failure|expired|expires|expiry|ttl|at|in|policy|required|enabled|provider|manager|store|endpoint|field|header|version|status|mode|method|format|source|ref|rate|cost|index|scopes?|secret_id|changed|mismatch|invalid|missing|found|revoked|block)$|(?:secret|credentials?|token)_id$|_per_/;

export function secrecyOf(name: string): Secrecy | undefined {
  const words = name
    .replace(/([a-z])([A-Z])/g, "$1_$2")
    .replace(/[\s.\d_-]+/g, "_")
    .replace(/^_|_$/g, "")
    .toLowerCase();
  if (DESCRIBES.test(words)) return undefined;
  const secrecy = NAMES.find(([, pattern]) => pattern.test(words))?.[0];
  // In the environment, any STRIPE_KEY or BASIC_AUTH is a secret.
  return secrecy === "doubtful" && /^[A-Z\d_]+_(?:KEY|AUTH|SALT|PAT)$/.test(name) ? "token" : secrecy;
}

/** Part of every name above, so that a search for these skips most of a text. */
export const NAME_HINTS =
  /pass|pw|psw|psk|pin|secret|token|key|auth|cookie|cred|sess|sid|sig|code|salt|hmac|jwt|bearer|otp|cv[vc]|ssn|[cx]srf|card|ticket|assertion|mnemonic|seed|pat\b|contraseña|senha|kennwort|пароль|パスワード|密码/gi;
