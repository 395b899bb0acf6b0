import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { describe, expect, it, onTestFinished, vi } from "vitest";
import { createReporter } from "../../lib/client/index.js";
import { startQueues } from "../../lib/local/queues.js";
import { startDiscord } from "../../lib/local/stand-ins/discord.js";
import { startStandIn } from "../../lib/local/stand-ins/http.js";
import { failed, replyFailed, succeeded, toBody } from "../support/ingest.js";

const CLI = ["--import", "tsx", "bin/cli.ts"];

async function workplace() {
  const folder = mkdtempSync(join(tmpdir(), "blockwatch-report-"));
  const discord = await startDiscord();
  onTestFinished(() => discord.close().then(() => rmSync(folder, { recursive: true })));
  writeFileSync(join(folder, "config.yaml"), "channels: { ops: { type: discord, url: { env: DISCORD } } }");
  const env = { ...process.env, DISCORD: discord.url };
  const config = ["--config", join(folder, "config.yaml")];

  const report = (events, where = ["--state", join(folder, "state")]) =>
    new Promise((resolve) => {
      const child = execFile(
        process.execPath,
        [...CLI, "report", "-", ...config, ...where],
        { env },
        (error, stdout, stderr) => resolve({ code: error?.code ?? 0, stdout, stderr }),
      );
      child.stdin.end(toBody(events));
    });
  return { env, config, report, told: () => discord.messages.map(({ text }) => text) };
}

describe("blockwatch report", () => {
  it("counts across runs, goes on past a bad line, and tells the channels before it exits", async () => {
    const { report, told } = await workplace();
    await report([failed(3), failed(1)]);

    const result = await report([failed(1), "{oops", failed(2), succeeded(0)]);

    expect(result).toEqual({
      code: 0,
      stdout:
        "Processed 3 events. Rejected 1 line.\n\nOpen episodes:\n  planner: every model failed in 3 runs in a row\n",
      stderr: "Line 2 was rejected: it is not valid JSON at character 2\n",
    });
    expect(told()).toEqual([expect.stringContaining("Run: run-3")]);
  });

  it("exits with 1 when no line is usable", async () => {
    const { report } = await workplace();

    expect(await report(["role,at"], [])).toMatchObject({ code: 1 });
  });

  it("sends to a stack's queue, oldest first", async () => {
    const { report, env } = await workplace();
    const queues = await startQueues(Date.now);
    const lines = [];
    const url = queues.create("ingest", async ({ Records }) => lines.push(...Records[0].body.split("\n")));
    const output = `<member><OutputKey>WatchIngestQueueUrl1A2B3C4D</OutputKey><OutputValue>${url}</OutputValue></member>`;
    const cloudFormation = await startStandIn(() => ({
      status: 200,
      body: `<DescribeStacksResponse><DescribeStacksResult><Stacks><member><Outputs>${output}</Outputs></member></Stacks></DescribeStacksResult></DescribeStacksResponse>`,
    }));
    onTestFinished(() => Promise.all([queues.close(), cloudFormation.close()]));
    Object.assign(env, {
      AWS_ENDPOINT_URL_SQS: queues.endpoint,
      AWS_ENDPOINT_URL_CLOUDFORMATION: cloudFormation.endpoint,
    });

    const result = await report([succeeded(2), failed(1)], ["--stack", "Watch"]);

    expect(result).toMatchObject({ code: 0, stdout: "Queued 2 events.\n" });
    expect(lines.map((line) => JSON.parse(line))).toEqual([failed(1), succeeded(2)]);
  });
});

describe("blockwatch serve", () => {
  it("takes signed events on loopback, and stops cleanly on SIGTERM", async () => {
    const { env, config, told } = await workplace();
    const child = spawn(process.execPath, [...CLI, "serve", "--port", "0", "--json", ...config], { env });
    onTestFinished(() => void child.kill("SIGKILL"));
    const { value: line } = await createInterface(child.stdout)[Symbol.asyncIterator]().next();
    const reporter = createReporter({ ...JSON.parse(line), timeoutMs: 30_000 });

    reporter.report(replyFailed(1));
    await reporter.flush();
    await vi.waitFor(() => expect(told()).toEqual([expect.stringContaining("bot: 1 reply failed")]), 30_000);
    child.kill("SIGTERM");

    expect(await once(child, "exit")).toEqual([0, null]);
  });
});
