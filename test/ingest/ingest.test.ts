import { randomBytes } from "node:crypto";
import fc from "fast-check";
import { describe, expect, it } from "vitest";
import { ingestEvents } from "../../lib/ingest/ingest.js";
import { MAX_EVENT_BYTES } from "../../lib/ingest/limits.js";
import { memoryTable } from "../../lib/runtime/memory-table.js";
import { failed, ingestRig, replyFailed, replySucceeded, shuffled, succeeded } from "../support/ingest.js";

const PARTITIONS = ["episodes", "ingest", "ingest#chains", "ingest#names", "ingest#replies"];
const everything = async (table) => (await Promise.all(PARTITIONS.map((name) => table.list(name)))).flat();

describe("an event that cannot be taken", () => {
  it.each([
    ["{not json", "it is not valid JSON"],
    ["42", "expected a JSON object"],
    [{ type: "chain.exploded" }, "type: expected chain.failed"],
    [failed(9, { at: "01/02/2026" }), "at: expected a year-first time"],
    [failed(9, { attempts: "many" }), "attempts: expected a list"],
    [failed(9, { attempts: [{ ok: "no" }] }), "attempts.0.ok: expected true or false"],
    [{ type: "reply.failed" }, "error: expected text"],
    [`{"type":"reply.failed","error":${'{"a":'.repeat(9_000)}1${"}".repeat(9_001)}`, "it nests too deeply"],
  ])("is set aside with its reason, and the rest goes through (%#)", async (bad, reason) => {
    const rig = ingestRig();

    const result = await rig.send(failed(1), bad, failed(2), failed(3));

    expect(result.setAside).toMatchObject([{ line: 2, reason: expect.stringMatching(reason) }]);
    expect(await rig.story()).toHaveLength(1);
    expect((await rig.table.get({ partition: "ingest", id: "set-aside" })).body).toContain(result.setAside[0].reason);
  });

  it("is reported as a limit reached when it is too large", async () => {
    const rig = ingestRig();

    await rig.send(failed(1, { task: "long ".repeat(MAX_EVENT_BYTES / 5) }));

    expect(await rig.story()).toEqual([expect.stringMatching(/^told open: .*size limit of 64 KiB/)]);
  });
});

describe("a body", () => {
  it("may be a JSON array or an indented object, with fields that a newer sender added", async () => {
    const rig = ingestRig();

    await rig.send(JSON.stringify([failed(1), failed(2)]));
    await rig.send(JSON.stringify(failed(3, { region: "eu" }), null, 2));

    expect(await rig.story()).toHaveLength(1);
  });
});

describe("the table", () => {
  it("holds no secret, in a key or a body, from any field or from a malformed event", async () => {
    const rig = ingestRig({ chains: { threshold: 1 } });
    const secret = `sk-proj-${randomBytes(24).toString("hex")}`;
    const all = (...names) => Object.fromEntries(names.map((name) => [name, `key ${secret}`]));

    await rig.send(
      failed(1, { ...all("role", "runId", "task"), attempts: [all("provider", "model", "error")] }),
      replyFailed(
        1,
        all("id", "service", "error", "exception", "stack", "backend", "user", "channel", "server", "prompt"),
      ),
      `{"type":"reply.failed","error":"${secret}","prompt":"my diary`,
    );

    expect(await rig.story()).toHaveLength(2);
    expect(JSON.stringify(await everything(rig.table))).not.toMatch(new RegExp(`${secret.slice(8, 30)}|diary`));
  });

  it("keeps every row below DynamoDB's 400 KB with the largest events there can be", async () => {
    const rig = ingestRig({ chains: { threshold: 1, cooldown: "0s" } });
    const long = (seed, length) => `${String.fromCodePoint(0x4e00 + seed)}错 `.repeat(length / 3);
    const attempts = Array.from({ length: 20 }, (_, n) => ({
      provider: long(n, 99),
      model: long(n, 99),
      error: long(n, 900),
    }));
    const labels = Object.fromEntries(
      ["exception", "backend", "user", "channel", "server"].map((name) => [name, long(1, 99)]),
    );
    rig.now = 1_000;

    for (let round = 0; round < 33; round++) {
      await rig.send(failed(round, { attempts }), succeeded(round + 0.5));
      const replies = Array.from({ length: round < 4 ? 11 : 0 }, (_, n) =>
        replyFailed(round * 20 + n / 100, {
          ...labels,
          error: long(n, 900),
          stack: long(n, 1_500),
          prompt: long(n, 600),
        }),
      );
      await rig.send(replySucceeded(Math.min(round, 3) * 20 - 1), ...replies);
    }
    const many = Array.from({ length: 2_100 }, (_, n) => 100 + n / 1_000);
    await rig.send(...many.flatMap((at) => [failed(at), replyFailed(at)]), failed(200, { attempts }));

    const sizes = (await everything(rig.table)).map(({ body }) => Buffer.byteLength(body));
    expect(Math.max(...sizes)).toBeGreaterThan(100_000);
    expect(Math.max(...sizes)).toBeLessThan(390_000);
  });
});

describe("repeats, reordering, races and crashes", () => {
  /** Interleaves its callers as the scheduler says, and fails the writes chosen, before or after they land. */
  function unreliable(scheduler, faults) {
    const table = memoryTable();
    const swap = async (row) => {
      await scheduler.schedule(Promise.resolve());
      const fault = faults.pop();
      const landed = fault !== "before" && (await table.swap(row));
      if (fault === "before" || fault === "after") throw new Error("crashed");
      return landed;
    };
    return { ...table, swap };
  }

  it("leave the same state as each event once, in order", async () => {
    const history = fc.array(fc.constantFrom("failed", "failed", "failed", "succeeded", "reply"), {
      maxLength: 25,
      size: "max",
    });
    const faults = fc.array(fc.constantFrom("none", "none", "before", "after"), { maxLength: 12 });
    const property = fc.asyncProperty(
      history,
      fc.nat(),
      faults,
      fc.scheduler(),
      async (kinds, seed, chosen, scheduler) => {
        const make = { failed, succeeded, reply: replyFailed };
        const events = kinds.map((kind, at) => make[kind](at));
        const rig = ingestRig({}, unreliable(scheduler, [...chosen]));
        const mixed = shuffled([...events, ...events.filter((_, index) => index % 3 === 0)], seed);
        const queue = [];
        while (mixed.length > 0) queue.push(rig.message(mixed.splice(0, 1 + (seed % 4))));
        const handler = async () => {
          for (let message = queue.shift(); message; message = queue.shift()) {
            const { failures } = await ingestEvents(rig.deps, [message]);
            if (failures.length > 0) queue.push(message);
          }
        };

        await scheduler.waitFor(Promise.all([handler(), handler(), handler()]));

        const length = kinds.slice(kinds.lastIndexOf("succeeded") + 1).filter((kind) => kind === "failed").length;
        const replies = kinds.filter((kind) => kind === "reply").length;
        const open = (await rig.episodes()).filter(({ end }) => !end).map(({ evidence }) => evidence.summary);
        expect(open.sort()).toEqual([
          ...(replies > 0 ? [`${replies} ${replies === 1 ? "reply" : "replies"} failed`] : []),
          ...(length >= 3 ? [`every model failed in ${length} runs in a row`] : []),
        ]);
        const before = await rig.items();
        await scheduler.waitFor(rig.send(...events));
        expect(await rig.items()).toEqual(before);
      },
    );

    await fc.assert(property, { seed: 6, numRuns: 150 });
  });

  it("fail only the messages of the role that could not be written", async () => {
    const table = memoryTable();
    const swap = (row) => (row.id === "writer" ? Promise.reject(new Error("throttled")) : table.swap(row));
    const rig = ingestRig({}, { ...table, swap });
    const messages = [rig.message([failed(1)]), rig.message([failed(1, { role: "writer" })]), rig.message(["{"])];

    const { failures } = await ingestEvents(rig.deps, messages);

    expect(failures).toEqual([{ messageIds: [messages[1].id], error: new Error("throttled") }]);
  });
});
