// Fake secrets, built at run time from a seed, and the places where real ones turn up.
export function seededRandom(seed) {
  let state = seed;
  return () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
}

const LOWER = "abcdefghijklmnopqrstuvwxyz";
const UPPER = LOWER.toUpperCase();
const DIGITS = "0123456789";
export const ALPHABETS = {
  hex: `${DIGITS}abcdef`,
  base32: `${UPPER}234567`,
  base36: LOWER + DIGITS,
  base62: LOWER + UPPER + DIGITS,
  base64: `${LOWER}${UPPER}${DIGITS}+/`,
  base64url: `${LOWER}${UPPER}${DIGITS}-_`,
};

export const draw = (random, alphabet, length) =>
  Array.from({ length }, () => alphabet[Math.floor(random() * alphabet.length)]).join("");

function cardNumber(random) {
  const digits = [...`4${draw(random, DIGITS, 14)}`].map(Number);
  const sum = digits.reduce(
    (total, digit, at) => total + (at % 2 ? digit : ((digit * 2) % 10) + Math.floor(digit / 5)),
    0,
  );
  return digits.join("") + ((10 - (sum % 10)) % 10);
}

/** Secrets that must go wherever they stand: `text` is planted, and no part of `secret` may survive. */
export function recognisableSecrets(random) {
  const some = (alphabet, length) => draw(random, ALPHABETS[alphabet], length);
  const plant = (prefix, secret, suffix = "") => ({ text: prefix + secret + suffix, secret });
  const edge = (word) => `-----${word} RSA PRIVATE KEY-----`;
  return {
    openai: plant("sk-proj-", some("base64url", 120)),
    anthropic: plant("sk-ant-api03-", some("base64url", 95)),
    google: plant("AIza", some("base64url", 35)),
    groq: plant("gsk_", some("base62", 52)),
    huggingFace: plant("hf_", draw(random, LOWER + UPPER, 34)),
    github: plant("ghp_", some("base62", 36)),
    slack: plant("xoxb-", `${draw(random, DIGITS, 12)}-${some("base62", 24)}`),
    stripe: plant("sk_live_", some("base62", 24)),
    sendgrid: plant("SG.", `${some("base64url", 22)}.${some("base64url", 43)}`),
    signing: plant("whsec_", some("base64", 32)),
    awsKeyId: plant("AKIA", some("base32", 16)),
    awsSecret: plant("", some("base64", 40)),
    hex: plant("", some("hex", 32)),
    base62: plant("", some("base62", 32)),
    base64url: plant("", some("base64url", 43)),
    jwt: plant("eyJ", `${some("base64url", 30)}.eyJ${some("base64url", 60)}.${some("base64url", 43)}`),
    privateKey: plant(
      `${edge("BEGIN")}\n`,
      `${some("base64", 64)}\n${some("base64", 64)}\n${some("base64", 10)}==`,
      `\n${edge("END")}`,
    ),
    discord: plant("https://discord.com/api/webhooks/1180000000000000000/", some("base64url", 68)),
    slackHook: plant("https://hooks.slack.com/services/T0123/B0456/", some("base62", 24)),
    dingTalk: plant("https://oapi.dingtalk.com/robot/send?access_token=", some("hex", 64)),
    telegram: plant("https://api.telegram.org/bot123456789:AA", some("base64url", 33), "/sendMessage"),
    sentry: plant("https://", some("hex", 32), "@o1.ingest.sentry.example/42"),
    postgres: plant(
      "postgres://app:",
      `${draw(random, LOWER, 7)}@/#${draw(random, LOWER, 7)}`,
      "@db.internal:5432/app",
    ),
    email: plant("", `${draw(random, LOWER, 8)}.${draw(random, LOWER, 8)}`, "+tag@mail.example.com"),
    card: plant("", cardNumber(random)),
    spacedCard: plant("", cardNumber(random).replace(/\d{4}(?!$)/g, "$& ")),
    unixHome: plant("/home/", draw(random, LOWER, 9), "/app/main.py"),
    windowsHome: plant("C:\\Users\\", draw(random, LOWER, 9), "\\app\\main.py"),
  };
}

/** Ways to carry any text. */
export const CARRIERS = {
  alone: (text) => text,
  prose: (text) => `Upstream refused ${text} after 3 attempts.`,
  brackets: (text) => `failed (${text}), giving up`,
  json: (text) => JSON.stringify({ error: { detail: text }, status: 401 }),
  nestedJson: (text) => JSON.stringify({ body: JSON.stringify({ detail: `line one\n${text}` }) }),
  encodedUrl: (text) => `GET https://app.example/cb?next=${encodeURIComponent(text)}&page=2`,
  html: (text) => `<pre>${text.replaceAll("&", "&amp;").replaceAll('"', "&quot;").replaceAll("<", "&lt;")}</pre>`,
  coloured: (text) => `\u001b[31m${text}\u001b[0m`,
  traceback: (text) => `Traceback (most recent call last):\n  File "app.py", line 3, in run\nValueError: ${text}\n`,
};

export const SECRET_NAMES = [
  "password",
  "DB_PASSWORD",
  "PGPASSWORD",
  "passwd",
  "clientSecret",
  "api_key",
  "X-Api-Key",
  "accessToken",
  "aws_secret_access_key",
];

/** Values that only their name gives away. */
export const weakPasswords = (random) => [
  "swordfish",
  "hunter2!",
  "8675309",
  "Tr0ub4dor&3",
  `p@$$:${draw(random, LOWER, 6)}`,
];

/** Ways to tie a value to a name. */
export const SYNTAXES = {
  json: (name, value) => JSON.stringify({ [name]: value, model: "m" }),
  prettyJson: (name, value) => JSON.stringify({ [name]: value }, null, 2),
  jsonList: (name, value) => JSON.stringify({ [name]: ["first", value] }),
  namedValue: (name, value) => JSON.stringify([{ name, value }]),
  pythonDict: (name, value) => `{'${name}': '${value}', 'n': 1}`,
  pythonCall: (name, value) => `Client(${name}='${value}', n=1)`,
  pythonHeaders: (name, value) => `[(b'${name}', b'${value}')]`,
  pydantic: (name, value) =>
    `1 validation error for Login\n${name}\n  String is too short [type=too_short, input_value='${value}', input_type=str]`,
  nodeInspect: (name, value) => `{ ${name}: '${value}', n: 1 }`,
  ruby: (name, value) => `{:${name}=>"${value}"}`,
  php: (name, value) => `Array ( [${name}] => ${value} )`,
  goStruct: (name, value) => `{User:app ${name}:${value} Port:5432}`,
  goHeaders: (name, value) => `map[${name}:[${value}]]`,
  header: (name, value) => `Host: a.example\r\n${name}: ${value}\r\nAccept: */*`,
  cookie: (_, value) => `Cookie: theme=dark; visitor=${value}; lang=en`,
  authorization: (_, value) => `Authorization: Bearer ${value}`,
  query: (name, value) => `https://a.example/v1?${name}=${encodeURIComponent(value)}&n=1`,
  xml: (name, value) => `<ns:${name} type="text">${value}</ns:${name}>`,
  xmlAttribute: (name, value) => `<add key="${name}" value="${value}"/>`,
  env: (name, value) => `export ${name}=${value} && run`,
  toml: (name, value) => `${name} = "${value}"`,
  yaml: (name, value) => `db:\n  ${name}: ${value}\n  port: 5432`,
  connectionString: (name, value) => `Server=db;User Id=sa;${name}=${value};Encrypt=true`,
  option: (name, value) => `tool --${name.toLowerCase()} ${value} --verbose`,
  argumentList: (name, value) => `Command '['tool', '--${name.toLowerCase()}', '${value}']' returned 1`,
  multipart: (name, value) => `Content-Disposition: form-data; name="${name}"\r\n\r\n${value}\r\n--boundary`,
  curl: (_, value) => `curl -u admin:${value} https://a.example`,
  mysql: (_, value) => `mysql -h db -uroot -p${value} shop`,
  dockerLogin: (_, value) => `docker login -u ci -p ${value} registry.example`,
  redis: (_, value) => `redis-cli -h cache -a ${value} ping`,
  sql: (_, value) => `ALTER ROLE app WITH PASSWORD '${value}'`,
  goDsn: (_, value) => `app:${value}@tcp(db:3306)/shop`,
  basicAuth: (_, value) => `requests.get(url, auth=('app', '${value}'))`,
  sentence: (_, value) => `the password is ${value} for now`,
};

/** The first run of six characters of the secret that is still in the text, encoded or not. */
export function survivingPart(secret, text) {
  for (const form of new Set([secret, encodeURIComponent(secret)])) {
    for (let at = 0; at + 6 <= form.length; at++)
      if (text.includes(form.slice(at, at + 6))) return form.slice(at, at + 6);
  }
  return undefined;
}
