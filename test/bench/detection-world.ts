/** A seeded platform with planted incidents. Times are in minutes. */
import { ownWords } from "../../lib/redaction/redacted.js";
import type { Execution, Span } from "../../lib/source/source.js";
import { MINUTE } from "../../lib/text/duration.js";
import { seeded } from "../support/seeded.js";

export interface Clumping {
  /** The chance that an ordinary failure takes the block's next execution with it. */
  again: number;
  /** Each hour, a block's usual rate is multiplied by a log-normal factor with this sigma. */
  wander: number;
}

export const PLAUSIBLE: Clumping = { again: 1 / 3, wander: 0.2 };
export const HARSH: Clumping = { again: 2 / 3, wander: 0.4 };

export const KINDS = {
  outage: { label: "Total outage, 10 or more a minute", rate: 1, traffic: [10, Infinity], longest: 960 },
  rise: { label: "1% to 25%, 10 or more a minute", rate: 0.25, traffic: [10, Infinity], longest: 240 },
  slowOutage: { label: "Total outage, 1 to 10 a minute", rate: 1, traffic: [1, 10], longest: 960 },
  slowRise: { label: "1% to 25%, 4 to 10 a minute", rate: 0.25, traffic: [4, 10], longest: 240 },
} as const;
export type Kind = keyof typeof KINDS;
const ROTATION: Kind[] = ["outage", "rise", "slowOutage", "slowRise"];

export interface Incident {
  kind: Kind;
  id: string;
  from: number;
  to: number;
}

/** One block's executions. Those of a minute are evenly spaced within it. */
export interface Track {
  id: string;
  /** Running totals: index `m` counts all that finished before minute `m`. */
  finished: Int32Array;
  failed: Int32Array;
  /** 1 for each execution that failed. */
  outcomes: Uint8Array;
}

export interface World {
  tracks: Track[];
  incidents: Incident[];
  /** Before this is history, in which nothing is planted. */
  start: number;
  end: number;
}

const DAY = 1440;
const BUSIEST_PER_MINUTE = 200;
const INCIDENT_EVERY = 120;
const SHORTEST_INCIDENT = 30;
/** Between two incidents of one block. */
const REST = 180;

interface Block {
  id: string;
  perMinute: number;
  usual: number;
}

const DAYLIGHT = Array.from({ length: DAY }, (_, minute) => 1 + 0.6 * Math.sin((2 * Math.PI * minute) / DAY));

function trafficAt({ perMinute }: Block, time: number): number {
  return perMinute * (DAYLIGHT[Math.floor(time) % DAY] ?? 1);
}

export function createWorld(seed: number, size: { blocks: number; days: number }, clumping: Clumping): World {
  const random = seeded(seed);
  const end = (size.days + 1) * DAY;
  const blocks = Array.from({ length: size.blocks }, (_, rank) => ({
    id: `Block${rank + 1}`,
    perMinute: BUSIEST_PER_MINUTE / (rank + 1),
    usual: rank % 4 === 1 ? 0.01 : rank % 10 === 0 ? 0 : rank % 10 === 2 ? 0.2 : 0.2 * random() ** 3,
  }));
  const incidents = plant(blocks, end, random);
  const tracks = blocks.map((block) => {
    const own = incidents.filter(({ id }) => id === block.id);
    return run(block, own, end, clumping, random);
  });
  return { tracks, incidents, start: DAY, end };
}

function plant(blocks: readonly Block[], end: number, random: () => number): Incident[] {
  const incidents: Incident[] = [];
  for (let slot = 0; DAY + (slot + 1) * INCIDENT_EVERY < end; slot++) {
    const kind = ROTATION[slot % ROTATION.length] ?? "outage";
    const { traffic, longest, rate } = KINDS[kind];
    const from = DAY + (slot + random()) * INCIDENT_EVERY;
    const to = from + SHORTEST_INCIDENT * (longest / SHORTEST_INCIDENT) ** random();
    const fit = blocks
      .filter((block) => trafficAt(block, from) >= traffic[0] && trafficAt(block, from) < traffic[1])
      .filter(({ usual }) => rate === 1 || usual === 0.01)
      .filter(({ id }) => !incidents.some((other) => other.id === id && other.to + REST > from));
    const block = fit[Math.floor(random() * fit.length)];
    if (block && to + REST < end) incidents.push({ kind, id: block.id, from, to });
  }
  return incidents;
}

/** A minute has a Poisson number of executions, and their ordinary failures form a two-state Markov chain. */
function run(block: Block, incidents: Incident[], end: number, clumping: Clumping, random: () => number): Track {
  const { again, wander } = clumping;
  const [finished, failed, outcomes] = [new Int32Array(end + 1), new Int32Array(end + 1), [] as number[]];
  const wait = (): number => -Math.log(1 - random());
  let [failures, begins, inClump] = [0, 0, false];
  for (let minute = 0; minute < end; minute++) {
    if (minute % 60 === 0) {
      const normal = Math.sqrt(2 * wait()) * Math.cos(2 * Math.PI * random());
      const rate = Math.min(0.9, block.usual * Math.exp(wander * normal - wander ** 2 / 2));
      begins = (rate * (1 - again)) / (1 - rate);
    }
    if (incidents[0] && incidents[0].to < minute) incidents.shift();
    const incident = incidents[0];
    let count = 0;
    for (let time = wait(); time < trafficAt(block, minute); time += wait()) count++;
    for (let index = 0; index < count; index++) {
      const time = minute + (index + 0.5) / count;
      inClump = random() < (inClump ? again : begins);
      const isBroken = incident && time >= incident.from && time < incident.to;
      const outcome = Number(isBroken ? random() < KINDS[incident.kind].rate : inClump);
      outcomes.push(outcome);
      failures += outcome;
    }
    finished[minute + 1] = outcomes.length;
    failed[minute + 1] = failures;
  }
  return { id: block.id, finished, failed, outcomes: Uint8Array.from(outcomes) };
}

/** Minute 0, as a time. */
export const EPOCH = Date.parse("2026-11-02T00:00:00Z");
const ERROR = { message: ownWords("Error code: 503 - upstream unavailable") };

/** The rows of the job table that were added in a span. */
export function rowsIn({ tracks, end }: World, { from, to }: Span): Execution[] {
  const rows: Execution[] = [];
  const blocks = tracks.map(({ id }) => ({ id, name: ownWords(id) }));
  const last = Math.min(end, Math.ceil((to - EPOCH) / MINUTE));
  for (let minute = Math.max(0, Math.floor((from - EPOCH) / MINUTE)); minute < last; minute++) {
    tracks.forEach(({ finished, outcomes }, track) => {
      const [first, count] = [finished[minute], finished[minute + 1] - finished[minute]];
      for (let index = 0; index < count; index++) {
        const at = EPOCH + Math.round((minute + (index + 0.5) / count) * MINUTE);
        if (at <= from || at > to) continue;
        const failures = outcomes[first + index];
        rows.push({
          key: (first + index) * tracks.length + track,
          count: 1,
          block: blocks[track],
          state: failures ? "failed" : "succeeded",
          failures,
          addedAt: at,
          dueAt: at,
          finishedAt: at,
          error: failures ? ERROR : undefined,
        });
      }
    });
  }
  return rows;
}
