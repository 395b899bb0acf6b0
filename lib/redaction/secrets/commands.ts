import { eachMatch } from "../../text/scan.js";
import { type Finder, secret } from "./span.js";
import { endOfBare, readQuoted } from "./values.js";

/** Between two arguments: a space on a command line, or the quotes and comma of an argument list. */
const GAP = String.raw`(?:\\?["'], ?| )`;
const option = (programs: string, flag: string): string => String.raw`\b(?:${programs})\b[^\n|;]{0,300}?[ "']${flag}`;

/** Each ends where a secret begins that has no name of its own. */
const LEAD_INS = new RegExp(
  [
    option("mysql\\w{0,8}|mariadb|7z", "-p(?=[^\\s,])(?![\"'],)"),
    option("sshpass|login|mongo\\w{0,8}", `-p${GAP}?`),
    option("redis-cli", `-a${GAP}`),
    option("sqlcmd|bcp|mosquitto_[ps]ub|zip|unzip", `-P${GAP}`),
    option("curl", `-b${GAP}`),
    String.raw`\bhtpasswd -\w{0,5}b\w{0,5} \S{1,200} \S{1,100} `,
    String.raw`\becho (?=[^\n|]{1,200}\| ?(?:sudo -S|[^\n|]{0,200}--password-stdin))`,
    String.raw`\bsqlplus (?:-\w )?\w{1,60}/`,
    option("ldap\\w{0,8}", `-w${GAP}`),
    String.raw`[ "'](?:-u|-U|--user|--proxy-user)(?:${GAP}|=)?(?=["']?(?!\d+:\d)[^\s:"']{0,100}:[^\s/])`,
    "-pass(?:in|out)? pass:",
    String.raw`\b(?:IDENTIFIED|identified) (?:(?:WITH|with) \w{1,40} )?(?:BY|by) `,
    String.raw`(?:\bauth ?= ?|(?:Basic|Digest)Auth|\.login)\(["'][^\n"']{0,100}["'], ?`,
    String.raw`\bAUTH (?:PLAIN |LOGIN |default )?(?=\S{0,100}[\d=])`,
    // A Redis server that refuses a command quotes its arguments.
    "(?:AUTH|auth)['`], with args beginning with: (?:['`]default['`],? )?",
    String.raw`\b[Bb]earer (?=[\w.~+/-]{0,100}\d|[\w.~+/-]{16})`,
    String.raw`\bBasic (?=[A-Za-z\d+/]{0,100}(?:[a-z][A-Z]|=))(?=[A-Za-z\d+/=]{8})`,
  ].join("|"),
  "g",
);

/** Passwords that are known only by their place in a command, a statement or a header's value. */
export const findPositionalSecrets: Finder = (text, spans) => {
  eachMatch(LEAD_INS, text, ({ 0: leadIn, index }) => {
    const at = index + leadIn.length;
    const { start, end } = readQuoted(text, at) ?? { start: at, end: endOfBare(text, at) };
    spans.push(secret(start, end));
    LEAD_INS.lastIndex = Math.max(at, end);
  });
};
