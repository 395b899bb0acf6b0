import type { Origin } from "../../delivery/channel.js";
import { type Card, COLOURS, cardsText, titleOf } from "../message/card.js";
import type { Line } from "../message/phrases.js";
import { defuse, escapeAngles } from "../message/text.js";

export interface Mail {
  subject: string;
  text: string;
  html?: string | undefined;
}

export function mailOf(cards: readonly Card[], { deployment, installation }: Origin): Mail {
  // The title already begins with the installation's name, if there is one.
  const prefix = installation ? "" : `[${deployment}] `;
  return {
    // "=?" would begin an encoded word, which the reader's program decodes to anything at all.
    subject: `${prefix}${defuse(titleOf(cards)).replaceAll("=?", "= ?")}`,
    text: `${cardsText(cards, defuse)}\n`,
    html: [
      '<!doctype html><html lang="en"><head><meta charset="utf-8">',
      '<meta name="viewport" content="width=device-width"></head>',
      '<body style="font:15px/1.45 system-ui,sans-serif;overflow-wrap:anywhere">',
      ...cards.flatMap(section),
      "</body></html>",
    ].join("\n"),
  };
}

function section({ headline, lines, code, links, footer, tone }: Card): string[] {
  const colour = `#${COLOURS[tone].toString(16).padStart(6, "0")}`;
  const anchors = links.map(({ label, url }) => `<a href="${attribute(url)}">${escaped(label)}</a>`);
  return [
    `<div style="border-left:4px solid ${colour};padding-left:12px;margin-bottom:24px">`,
    `<h2 style="font-size:17px;margin:0 0 8px">${escaped(headline)}</h2>`,
    ...lines.map(line),
    ...(code ? [`<pre style="font-size:13px;white-space:pre-wrap">${escaped(code)}</pre>`] : []),
    ...(anchors.length > 0 ? [`<p>${anchors.join(" · ")}</p>`] : []),
    `<p style="font-size:12px;color:#667085">${escapeAngles(footer)}</p>`,
    "</div>",
  ];
}

function line({ label, text }: Line): string {
  return `<div>${label ? `<b>${escaped(label)}:</b> ` : ""}${escaped(text)}</div>`;
}

function escaped(text: string): string {
  return attribute(defuse(text));
}

function attribute(text: string): string {
  return escapeAngles(text).replaceAll('"', "&quot;");
}
