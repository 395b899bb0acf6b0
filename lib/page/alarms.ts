import type { CheckResult } from "../monitor/check-result.js";
import type { Status } from "../monitor/status.js";
import { formatCount } from "../text/numbers.js";
import { type Html, html } from "./html.js";
import { badge, between, details, folded } from "./parts.js";

/** Something that is firing. */
export interface Alarm {
  name: string;
  summary: string;
  tone: "critical" | "warning";
  /** Its severity, or why no alert is being sent. */
  label: string;
  notes: (string | false | undefined)[];
  causes: readonly { pattern: string; count: number; hint?: string }[];
}

const CARDS = { shown: 6, most: 500 };
const CAUSES_SHOWN = 3;

/** A dry run stores no episode, so the check says what is open, and the status adds what it knows of each. */
export function alarmsOf({ open, blocks, at }: CheckResult, status: Status): Alarm[] {
  const episodes = new Set(status.episodes);
  const firing = new Set(blocks.filter(({ firing }) => firing.length > 0));
  const alarms = open.map((line): Alarm => {
    const episode = take(episodes, line);
    const block = take(firing, line);
    const name = episode?.name ?? block?.name ?? line.split(": ", 1).join();
    const summary = line.slice(name.length + 2);
    if (!episode) {
      const notes = [block?.firing.join(", "), !!block?.causes.length && "causes of the last 24 h"];
      return { name, summary, tone: "critical", label: "would fire", notes, causes: block?.causes ?? [] };
    }
    const { severity, state, rules, startedAt, acknowledgedBy, causes } = episode;
    return {
      name,
      summary,
      tone: severity === "critical" ? "critical" : "warning",
      label: state === "firing" ? severity : state,
      notes: [rules.join(", "), `for ${between(startedAt, at)}`, acknowledgedBy && `acknowledged by ${acknowledgedBy}`],
      causes,
    };
  });
  return alarms.sort((a, b) => a.tone.localeCompare(b.tone));
}

/** Removes and returns what a line of `open` is about. Names need not be unique, so the best fit wins. */
function take<Named extends { name: string; summary?: string }>(from: Set<Named>, line: string): Named | undefined {
  const fit = ({ name, summary }: Named): number => (line === `${name}: ${summary}` ? line : name).length;
  const [found] = [...from].filter(({ name }) => line.startsWith(`${name}: `)).sort((a, b) => fit(b) - fit(a));
  if (found) from.delete(found);
  return found;
}

export function alarmCards(alarms: readonly Alarm[]): Html {
  return folded(alarms, CARDS, "more episode", (some) => html`<ul class="alarms">${some.map(card)}</ul>`);
}

function card({ name, summary, tone, label, notes, causes }: Alarm): Html {
  const listed = causes
    .slice(0, CAUSES_SHOWN)
    .map(({ count, pattern }) => html`<li><code><b>${formatCount(count)}×</b> <bdi>${pattern}</bdi></code></li>`);
  const hint = causes[0]?.hint;
  return html`<li class="card ${tone}">
    <div class="split"><h3>${name}</h3>${badge(label, tone)}</div>
    <p><strong>${summary}</strong></p>
    ${listed.length > 0 && html`<ul>${listed}</ul>`}
    ${hint && html`<p>${hint}</p>`}
    ${details(...notes)}
  </li>`;
}
