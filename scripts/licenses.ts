import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^(?:.*\/)?node_modules\/(?:@[^/]+\/)?[^/]+/;
const NOTICE_FILE = /^(licen[cs]e|notice|copying|third.?party)/i;

/** The licence and notice files of the packages that `sources` belong to. Packages with the same text share an entry. */
export function licenseNotices(root: string, sources: Iterable<string>): string {
  const folders = new Set([...sources].flatMap((source) => PACKAGE_FOLDER.exec(source)?.[0] ?? []));
  const packagesByText = new Map<string, string[]>();
  for (const folder of [...folders].sort()) {
    const { title, text } = noticeOf(join(root, folder));
    packagesByText.set(text, [...(packagesByText.get(text) ?? []), title]);
  }
  const entries = [...packagesByText].map(([text, titles]) => `${titles.join("\n")}\n\n${text}`);
  const introduction = "The files in this folder contain code from the packages below.";
  return `${[introduction, ...entries].join(`\n\n${"=".repeat(80)}\n`)}\n`;
}

function noticeOf(folder: string): { title: string; text: string } {
  const read = (file: string): string => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license, author } = JSON.parse(read("package.json"));
  const texts = readdirSync(folder, { withFileTypes: true })
    .filter((entry) => entry.isFile() && NOTICE_FILE.test(entry.name))
    .map((entry) => read(entry.name));
  if (!license && texts.length === 0) throw new Error(`${name} states no licence, so it cannot be bundled.`);
  const credit = author ? `, by ${author.name ?? author}` : "";
  return {
    title: `${name} ${version}${license ? ` (${license.type ?? license})` : ""}${credit}`,
    text: texts.join("\n\n") || "These packages have no licence file. Their package.json names the licence.",
  };
}
