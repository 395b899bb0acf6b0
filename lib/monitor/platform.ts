import { describeMessage } from "../causes/fingerprint.js";
import { evidenceSchema, type Scope } from "../episodes/episode.js";
import type { Observed } from "../episodes/recorder.js";
import { ownWords, type Redacted } from "../redaction/redacted.js";
import type { Pulse, Traffic } from "../rules/traffic.js";
import { formatDuration, MINUTE } from "../text/duration.js";
import { formatCount } from "../text/numbers.js";

export const SIGHT: Scope = { kind: "monitor", id: "sight", name: ownWords("Monitoring") };
export const PLATFORM: Scope = { kind: "platform", id: "traffic", name: ownWords("The platform") };

/** Whether the check itself works. */
export function observeSight(failure: { reason: Redacted; stack?: Redacted | undefined } | undefined): Observed {
  if (!failure) return { scope: SIGHT, observation: { state: "healthy" } };
  const evidence = evidenceSchema.parse({
    summary: "the monitor cannot see, so a failing block would go unnoticed",
    causes: [{ ...describeMessage(failure.reason), count: 1 }],
    advice: "Run `blockwatch doctor`. Open episodes stay as they are until the monitor sees again.",
    code: failure.stack,
  });
  return { scope: SIGHT, observation: { state: "failing", severity: "critical", rules: ["blind"], evidence } };
}

/** The `no_data` rule. */
export function observeTraffic(pulse: Pulse, traffic: Traffic | undefined, now: number): Observed {
  if (pulse.state !== "stopped") {
    return { scope: PLATFORM, observation: { state: pulse.state === "beating" ? "healthy" : "unseen" } };
  }
  const silence = pulse.minutes * MINUTE;
  const evidence = evidenceSchema.parse({
    summary: `no data: no execution has finished for at least ${formatDuration(silence)}`,
    facts: [{ label: "Usually", value: `${formatCount(traffic?.perHour ?? 0)} or more an hour at this time` }],
    advice: "Check the platform's scheduler, queue and workers, and that it still writes to this database.",
  });
  return {
    scope: PLATFORM,
    observation: { state: "failing", severity: "critical", rules: ["no_data"], evidence, startedAt: now - silence },
  };
}
