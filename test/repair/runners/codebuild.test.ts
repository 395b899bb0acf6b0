import { createServer } from "node:http";
import { CodeBuildClient } from "@aws-sdk/client-codebuild";
import { expect, it } from "vitest";
import { listen, localEndpoint } from "../../../lib/local/server.js";
import { codeBuildRunner } from "../../../lib/repair/runners/codebuild.js";
import { jobBench } from "../../support/jobs.js";

const { keep, environment } = jobBench();

it("says what to do when the account may run no builds", async () => {
  const refusal = { __type: "AccountLimitExceededException", message: "Cannot have more than 0 builds in queue" };
  const server = createServer(({ headers }, response) => {
    const isStart = headers["x-amz-target"].endsWith("StartBuild");
    response.writeHead(isStart ? 400 : 200).end(JSON.stringify(isStart ? refusal : {}));
  });
  const client = new CodeBuildClient(localEndpoint(keep(await listen(server))));
  const jobs = codeBuildRunner((project) => project, environment().artifacts, client);

  await expect(jobs.start("id", { job: "setup", timeoutMs: 1000 })).rejects.toThrow(/0 builds.*Service Quotas/);
});
