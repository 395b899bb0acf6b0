import {
  AccountLimitExceededException,
  BatchGetBuildsCommand,
  type Build,
  CodeBuildClient,
  ListBuildsForProjectCommand,
  StartBuildCommand,
} from "@aws-sdk/client-codebuild";
import { ownWords } from "../../redaction/redacted.js";
import { withTimeout } from "../../runtime/host.js";
import { MINUTE } from "../../text/duration.js";
import type { Artifacts } from "../jobs/artifacts.js";
import { jobResultSchema, type ProjectName, projectOf } from "../jobs/contract.js";
import { GRACE_MINUTES, JOB_ID, type JobRunner, jobKey, QUEUE_MINUTES } from "./runner.js";

const RAISE_QUOTA =
  "A new account may have a quota of 0. In Service Quotas, raise CodeBuild's concurrently running builds for Linux/Small in this region.";

export function codeBuildRunner(
  nameOf: (project: ProjectName) => string,
  artifacts: Artifacts,
  client = new CodeBuildClient(withTimeout(20_000)),
): JobRunner {
  const describe = async (ids: string[]): Promise<Build[]> =>
    ids.length === 0 ? [] : ((await client.send(new BatchGetBuildsCommand({ ids }))).builds ?? []);

  /** StartBuild's idempotency token lasts five minutes, and a replay can come later than that. */
  const findBuild = async (projectName: string, id: string): Promise<Build | undefined> => {
    const { ids = [] } = await client.send(new ListBuildsForProjectCommand({ projectName }));
    return (await describe(ids)).find(({ environment }) =>
      environment?.environmentVariables?.some(({ name, value }) => name === JOB_ID && value === id),
    );
  };

  return {
    async start(id, request) {
      const projectName = nameOf(projectOf(request.job));
      const existing = await findBuild(projectName, id);
      if (existing?.id) return existing.id;
      await artifacts.put(jobKey("requests", request.job, id), JSON.stringify(request));
      const command = new StartBuildCommand({
        projectName,
        idempotencyToken: id,
        environmentVariablesOverride: [{ name: JOB_ID, value: id }],
        timeoutInMinutesOverride: Math.ceil(request.timeoutMs / MINUTE) + GRACE_MINUTES,
        queuedTimeoutInMinutesOverride: QUEUE_MINUTES,
      });
      const { build } = await client.send(command).catch((error: unknown) => {
        if (!(error instanceof AccountLimitExceededException)) throw error;
        throw new Error(`CodeBuild refused the build: ${error.message}. ${RAISE_QUOTA}`);
      });
      if (!build?.id) throw new Error(`CodeBuild started no build of ${projectName}.`);
      return build.id;
    },

    async result({ id, job, handle }) {
      const [build] = await describe([handle]);
      if (!build?.buildComplete) return undefined;
      const stored = await artifacts.get(jobKey("results", job, id));
      if (stored) return jobResultSchema(job).parse(JSON.parse(stored.toString()));
      return {
        ok: false,
        error: ownWords(`The build ${handle} ended as ${build.buildStatus} without a result. Its log says why.`),
        retryable: build.buildStatus !== "STOPPED",
        activity: [],
      };
    },
  };
}
