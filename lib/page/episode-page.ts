/** The page that an alert links to. The buttons come first, so that a phone shows them without scrolling. */
import type { Episode, Evidence, Scope } from "../episodes/episode.js";
import type { Open } from "../episodes/recorder.js";
import type { Silence } from "../episodes/silence.js";
import { formatDuration } from "../text/duration.js";
import { formatCount, plural } from "../text/numbers.js";
import { formatTime } from "../text/time.js";
import { renderDocument } from "./document.js";
import { type Html, html } from "./html.js";
import { badge, details, list, outcomeBadge, section, type Tone } from "./parts.js";

export interface EpisodeView {
  deployment: string;
  now: number;
  scope: Scope;
  episode: Episode;
  state: Open["state"] | "closed";
  earlier: readonly Episode[];
  silence: Silence | undefined;
  /** What the name field starts with. */
  name: string;
}

export const SILENCE_HOURS = [1, 4, 24];
export const MAX_NAME_LENGTH = 60;

export function renderEpisodePage(view: EpisodeView): string {
  const { deployment, now, scope, episode, earlier } = view;
  const { evidence, end, severity, startedAt } = episode;
  const openTone: Tone = severity === "critical" ? "critical" : "warning";
  const body = html`<div class="narrow">
    <header class="${end ? "plain" : openTone}">
      <div class="split">${details(deployment)}${end ? outcomeBadge(end.outcome) : badge(severity, openTone)}</div>
      <h1><bdi>${scope.name}</bdi></h1>
      <p>${end && "It was: "}${evidence.summary}</p>
      ${evidence.window && details(`Counted up to ${formatTime(evidence.window.to)}`)}
      ${details(`Since ${formatTime(startedAt)}`, `${formatDuration((end?.stoppedAt ?? now) - startedAt)}${end ? "" : " so far"}`)}
    </header>
    <main>
      ${statusLines(view).map((line) => html`<p class="card status" role="status">${line}</p>`)}
      ${!end && form(view)}
      ${evidence.causes.length > 0 && section("Causes", causeList(evidence))}
      ${nextSteps(evidence)}
      ${section("This episode", timeline(episode))}
      ${section("Earlier episodes", earlierList(earlier, now))}
    </main>
  </div>`;
  return renderDocument(`${scope.name} · ${deployment}`, body, "'self'");
}

export function renderRefusal(reason: string): string {
  return renderDocument("Blockwatch", html`<main class="narrow"><p class="card">${reason}</p></main>`);
}

function statusLines({ episode: { end, acknowledged }, state, silence }: EpisodeView): string[] {
  if (end) return ["This episode is closed. If the problem comes back, its alert has a new link."];
  return [
    acknowledged && `Acknowledged${byWhom(acknowledged.by)}. No more reminders, unless it gets worse.`,
    silence && `${silence.reason} until ${formatTime(silence.until)}.`,
    !silence && state === "silenced" && "A silence or a maintenance window covers this now.",
  ].filter((line) => typeof line === "string");
}

/** Enter in the name field presses the first button, or nothing once that is disabled. */
function form({ episode: { acknowledged }, name }: EpisodeView): Html {
  const silenceButtons = SILENCE_HOURS.map(
    (hours) => html`<button name="action" value="silence-${hours}h">Silence<br>${plural(hours, "hour")}</button>`,
  );
  return html`<form method="post" class="card">
    <label>
      <small>Your name, for the channels</small>
      <input name="name" value="${name}" maxlength="${MAX_NAME_LENGTH}" autocomplete="name">
    </label>
    <button name="action" value="acknowledge" class="primary"${acknowledged && " disabled"}>Acknowledge</button>
    <div class="buttons">${silenceButtons}</div>
    <small>Acknowledge stops the reminders. Silence holds back all alerts about this until it ends.</small>
  </form>`;
}

function causeList({ causes, estimated, otherFailures }: Evidence): Html {
  const entries = list(causes, "more cause", "", ({ pattern, count, class: kind }) => {
    return html`<div class="split"><code>${pattern}</code><b>${estimated && "~"}${formatCount(count)}</b></div>
      ${kind !== "unknown" && details(kind.replace("_", " "))}`;
  });
  return html`${entries}${!!otherFailures && details(`and ${plural(otherFailures, "failure")} with other causes`)}`;
}

function nextSteps({ advice, causes, facts, code, links }: Evidence): Html | false {
  const text = advice ?? causes[0]?.hint;
  const anchors = links
    .filter(({ url }) => /^https?:\/\//i.test(url))
    .map(({ label, url }) => html`<a href="${url}" rel="noreferrer">${label}</a> `);
  const parts = [
    ...(text ? [html`<p>${text}</p>`] : []),
    ...(code ? [html`<pre><code>${code}</code></pre>`] : []),
    ...facts.map(({ label, value }) => details(`${label}: ${value}`)),
    ...(anchors.length > 0 ? [html`<p>${anchors}</p>`] : []),
  ];
  return parts.length > 0 && section("What to do", html`<div class="card stack">${parts}</div>`);
}

function timeline(episode: Episode): Html {
  const { startedAt, announcedAt, change, changedAt, severity, acknowledged, acknowledgedBefore, end } = episode;
  const events: [number | false | undefined, string][] = [
    [startedAt, "Started"],
    [announcedAt, "First alert"],
    [acknowledgedBefore?.at, `Acknowledged${byWhom(acknowledgedBefore?.by)}`],
    [change === "escalated" && changedAt, `Became ${severity}`],
    [change === "reminder" && changedAt, "Last reminder"],
    [acknowledged?.at, `Acknowledged${byWhom(acknowledged?.by)}`],
    [end?.at, "Closed"],
  ];
  const past = events.flatMap(([at, what]) => (at ? { at, what } : [])).sort((a, b) => a.at - b.at);
  return list(past, "more event", "", ({ at, what }) => {
    return html`<div class="split"><span>${what}</span><small>${formatTime(at)}</small></div>`;
  });
}

function earlierList(episodes: readonly Episode[], now: number): Html {
  return list(episodes, "earlier episode", "None is on record.", ({ startedAt, end, evidence: { causes } }) => {
    return html`<div class="split"><h3>${formatDuration(now - startedAt)} ago</h3>${end && outcomeBadge(end.outcome)}</div>
      ${causes[0] && html`<p><code>${causes[0].pattern}</code></p>`}
      ${details(
        end && `lasted ${formatDuration(end.stoppedAt - startedAt)}`,
        end?.failed !== undefined && `${formatCount(end.failed)} failed`,
      )}`;
  });
}

function byWhom(name: string | undefined): string {
  return name ? ` by ${name}` : "";
}
