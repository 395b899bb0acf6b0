/** Job tables written as stretches of time, and the episodes that the real check opens on them. Times are minutes. */
import { parseConfig } from "../../lib/config/config.js";
import { loadEpisodes } from "../../lib/episodes/recorder.js";
import { check } from "../../lib/monitor/check.js";
import { MANUAL, REPLAY } from "../../lib/monitor/read/read.js";
import { memoryMonitor } from "../../lib/replay/memory-monitor.js";
import { pastSource } from "../../lib/replay/past-source.js";
import { MINUTE, SECOND } from "../../lib/text/duration.js";
import { pastOfRows, type Row } from "../support/past.js";
import { seeded } from "../support/seeded.js";

export const [HOUR, DAY, WEEK] = [60, 1440, 10_080];
/** Minute 0 is a Monday's midnight. */
const START = Date.parse("2026-11-02T00:00:00Z");
const timeOf = (minute: number) => START + Math.round(minute * MINUTE);
const minuteOf = (time: number) => (time - START) / MINUTE;

export const OVERLOADED = "Error code: 503 - overloaded";

export interface Details extends Pick<Row, "error" | "user" | "labels"> {
  block?: string;
  /** Before it starts. */
  waits?: number;
  /** Infinity: it never finishes. */
  takes?: number;
}

/** One execution, added at this minute. */
export function row(minute: number, details: Details = {}): Row {
  const { block = "Block", waits = 0, takes = SECOND / MINUTE, ...rest } = details;
  const ended = waits + takes < Infinity ? timeOf(minute + waits + takes) : undefined;
  return { block, added: timeOf(minute), started: ended && timeOf(minute + waits), ended, ...rest };
}

export type Stretch = [minutes: number, perMinute: number, failureRate: number, details?: Details];

export interface Story {
  rows: Row[];
  end: number;
}

/** Evenly spaced executions. So are their failures, unless there is a seed. */
export function story(stretches: Stretch[], seed?: number, block = "Block"): Story {
  const random = seed === undefined ? undefined : seeded(seed);
  const rows: Row[] = [];
  let end = 0;
  for (const [minutes, perMinute, rate, { error = OVERLOADED, ...details } = {}] of stretches) {
    for (let done = 0; done < Math.floor(minutes * perMinute + 1e-9); done++) {
      const fails = random ? random() < rate : Math.floor((done + 1) * rate + 1e-9) > Math.floor(done * rate + 1e-9);
      rows.push(row(end + (done + 0.5) / perMinute, { block, ...details, error: fails ? error : undefined }));
    }
    end += minutes;
  }
  return { rows, end };
}

/** A job that starts at `first` and then every `period`, until `end`. `describe` can leave a run out, with false. */
export function job(period: number, first: number, end: number, describe: (minute: number) => Details | false): Story {
  const minutes = Array.from({ length: Math.ceil((end - first) / period) }, (_, run) => first + run * period);
  const rows = minutes.flatMap((minute) => {
    const details = describe(minute);
    return details ? row(minute, details) : [];
  });
  return { rows, end };
}

export function together(...stories: Story[]): Story {
  return { rows: stories.flatMap(({ rows }) => rows), end: Math.max(...stories.map(({ end }) => end)) };
}

async function episodesAfter({ rows }: Story, minutes: number[], config: object, options: typeof MANUAL) {
  const monitor = memoryMonitor(parseConfig(config));
  const source = pastSource(pastOfRows(rows), { from: timeOf(minutes[0]), to: timeOf(minutes.at(-1)) }, () => {});
  const sent = new Map();
  for (const minute of minutes) {
    const episodes = await loadEpisodes(monitor, timeOf(minute));
    await check(monitor, source, episodes, options);
    for (const { scope, episodes: own } of episodes.items.values()) {
      for (const { id, seq, change, evidence, severity, startedAt, rules, incident, end } of own) {
        if (seq === 0) continue;
        const known = sent.get(id) ?? { name: scope.name, opened: minute, started: minuteOf(startedAt), messages: [] };
        if (seq > known.messages.length) known.messages.push({ minute, change, ...evidence });
        const ending = { stopped: end && minuteOf(end.stoppedAt), closed: end && minuteOf(end.at) };
        const { summary } = known.messages[0];
        sent.set(id, { ...known, ...ending, summary, severity, rules, incident, outcome: end?.outcome });
      }
    }
  }
  return [...sent.values()];
}

/** The episodes that were sent while the schedule checked from `from` to the story's end. */
export function onSchedule(table: Story, from: number, config = {}, every = 1) {
  const minutes = Array.from({ length: Math.floor((table.end - from) / every) + 1 }, (_, tick) => from + tick * every);
  return episodesAfter(table, minutes, config, REPLAY);
}

/** The episodes that were sent by manual checks at these minutes, or by one at the story's end. */
export function byHand(table: Story, minutes = [table.end], config = {}) {
  return episodesAfter(table, minutes, config, MANUAL);
}
