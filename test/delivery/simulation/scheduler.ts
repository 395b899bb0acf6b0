/** Runs invocations one I/O call at a time, in an order and with faults that depend on the seed alone. */
import { setImmediate as untilBlocked } from "node:timers/promises";
import type { Table } from "../../../lib/runtime/table.js";

export type Fault = "crash before" | "crash after" | "fail" | "succeed, yet report failure";
const FAULTS: Fault[] = ["crash before", "crash after", "fail", "succeed, yet report failure"];

export class InjectedFailure extends Error {}

export function dice(seed: number) {
  let state = seed;
  // Mulberry32, whose first numbers differ well between neighbouring seeds.
  const random = () => {
    state = (state + 0x6d2b79f5) | 0;
    let mixed = Math.imul(state ^ (state >>> 15), state | 1);
    mixed ^= mixed + Math.imul(mixed ^ (mixed >>> 7), mixed | 61);
    return ((mixed ^ (mixed >>> 14)) >>> 0) / 2 ** 32;
  };
  const below = (count: number) => Math.floor(random() * count);
  const pick = <Value>(values: readonly Value[]) => values[below(values.length)];
  return { random, below, pick, chance: (share: number) => random() < share };
}
export type Dice = ReturnType<typeof dice>;

export interface Invocation {
  io<Result>(effect: () => Result | Promise<Result>): Promise<Result>;
  sleep(milliseconds: number): Promise<void>;
  /** The table, with each call made through `io`. */
  reach(table: Table): Table;
}

export function scheduler(roll: Dice, start: number) {
  let waiting: { owner: object; proceed(): void }[] = [];

  const self = {
    now: start,
    calls: 0,
    faults: 0,
    faultRate: 0,
    /** One fault at a chosen call, beside the random ones. */
    aimed: undefined as { call: number; fault: Fault } | undefined,
    /** Exceptions that no fault explains. */
    surprises: [] as unknown[],

    /** A crashed invocation is never resumed, so none of its `catch` and `finally` blocks run. */
    invoke(work: (invocation: Invocation) => Promise<unknown>, ended: (finished: boolean) => void = () => {}) {
      const owner = { alive: true };
      const end = (finished: boolean) => {
        owner.alive = false;
        waiting = waiting.filter((call) => call.owner !== owner);
        ended(finished);
      };
      const crash = () => {
        end(false);
        return new Promise<never>(() => {});
      };
      const turn = () => new Promise<void>((proceed) => owner.alive && waiting.push({ owner, proceed }));

      const io = async (effect) => {
        await turn();
        const fault = nextFault();
        if (fault === "crash before") return crash();
        if (fault === "fail") throw new InjectedFailure("The call failed");
        const result = await effect();
        if (fault === "crash after") return crash();
        if (fault) throw new InjectedFailure("The reply was lost");
        return result;
      };
      const sleep = async (milliseconds) => {
        const until = self.now + milliseconds;
        await turn();
        self.now = Math.max(self.now, until);
      };
      const reach = (table: Table): Table => ({
        get: (key) => io(() => table.get(key)),
        list: (partition, range) => io(() => table.list(partition, range)),
        delete: (row) => io(() => table.delete(row)),
        swap: (row) => io(() => table.swap(row)),
        // A batch is not atomic.
        async put(rows) {
          for (const row of rows) await io(() => table.put([row]));
        },
      });

      work({ io, sleep, reach }).then(
        () => end(true),
        (error) => {
          if (!(error instanceof InjectedFailure)) self.surprises.push(error);
          end(false);
        },
      );
    },

    /** Lets calls through until none waits, or `most` have gone. `between` may start more invocations. */
    async run(most: number, between: () => void) {
      for (let step = 0; step < most; step++) {
        between();
        await untilBlocked();
        if (waiting.length === 0) between();
        if (waiting.length === 0) await untilBlocked();
        if (waiting.length === 0) return;
        self.now += roll.below(20);
        waiting.splice(roll.below(waiting.length), 1)[0].proceed();
      }
    },
  };

  function nextFault(): Fault | undefined {
    const call = self.calls++;
    const atRandom = roll.chance(self.faultRate) ? roll.pick(FAULTS) : undefined;
    const fault = call === self.aimed?.call ? self.aimed.fault : atRandom;
    if (fault) self.faults++;
    return fault;
  }
  return self;
}
export type Scheduler = ReturnType<typeof scheduler>;
