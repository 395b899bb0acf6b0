import type { CheckResult } from "../monitor/check-result.js";
import type { Status } from "../monitor/status.js";
import { formatCount, formatRate, plural } from "../text/numbers.js";
import { formatTime } from "../text/time.js";
import { type Alarm, alarmCards, alarmsOf } from "./alarms.js";
import { renderDocument } from "./document.js";
import { heatMap } from "./heat-map.js";
import { html } from "./html.js";
import { causeList, channelList, episodeList, silenceList } from "./lists.js";
import { between, details, nothing, section, type Tone } from "./parts.js";

/** The picture of the day, as one file that runs no script and loads nothing. `check` must have its `hours`. */
export function renderPage(deployment: string, check: CheckResult, status: Status): string {
  const at = Date.parse(check.at);
  const alarms = alarmsOf(check, status);
  const { headline, tone } = verdict(check, alarms);
  const unseen = !check.ok && nothing("Unknown: the database could not be read.");

  const body = html`<header class="${tone}">
      ${details(
        deployment,
        formatTime(at),
        status.lastTickAt && `last tick ${between(status.lastTickAt, status.at)} ago`,
        check.dryRun && "dry run: nothing was stored or sent",
      )}
      <h1>${headline}</h1>
      <p>${totals(check)}</p>
    </header>
    <main>
      ${alarms.length > 0 && section("Firing", alarmCards(alarms))}
      ${section(
        "Blocks by hour",
        unseen || (check.blocks.length > 0 ? heatMap(check.blocks, at) : nothing("No block was seen to run.")),
        "the share that failed, by the hour added (UTC)",
      )}
      <div class="columns">
        ${section("Causes", unseen || causeList(check.blocks), "of the last 24 hours")}
        <div>
          ${section("Recent episodes", episodeList(status))}
          ${status.silences.length > 0 && section("Silences", silenceList(status))}
          ${section("Channels", channelList(status))}
        </div>
      </div>
    </main>`;
  return renderDocument(`${headline} · ${deployment}`, body);
}

/** Missing data is never good news, so only a page with executions on it can be green. */
function verdict({ ok, blocks }: CheckResult, alarms: readonly Alarm[]): { headline: string; tone: Tone } {
  if (!ok) return { headline: "The monitor cannot read the database", tone: "critical" };
  const [worst] = alarms;
  if (worst) return { headline: `${plural(alarms.length, "episode is", "episodes are")} open`, tone: worst.tone };
  return { headline: "Nothing is firing", tone: blocks.length > 0 ? "good" : "plain" };
}

function totals({ message, blocks }: CheckResult): string {
  const sum = (field: "total" | "failed" | "ignored"): number => blocks.reduce((all, block) => all + block[field], 0);
  if (sum("total") === 0) return message;
  const failed = `${formatCount(sum("failed"))} of ${plural(sum("total"), "execution")} failed`;
  const ignored = sum("ignored") > 0 ? `, with ${plural(sum("ignored"), "ignored failure")} left out` : "";
  return `${failed} (${formatRate(sum("failed") / sum("total"))}) in the last 24 hours, in ${plural(blocks.length, "block")}${ignored}.`;
}
