/** What stands in for CodeBuild and S3 on this machine. */
import { existsSync } from "node:fs";
import { link, mkdir, mkdtemp, readdir, readFile, rm, writeFile } from "node:fs/promises";
import { dirname, join } from "node:path";
import type { Archive } from "../../repair/audit/log.js";
import { requireArtifact } from "../../repair/jobs/artifacts.js";
import { type JobRequest, jobResultSchema, projectOf } from "../../repair/jobs/contract.js";
import { runJob } from "../../repair/jobs/run.js";
import { type JobRunner, jobKey } from "../../repair/runners/runner.js";

export type TestOptions = Pick<JobRequest<"test">, "dependenciesFrom" | "allowUnsandboxed">;

/** Runs each job to its end in this process. */
export function localRunner(
  ports: Parameters<typeof runJob>[1],
  testOptions: TestOptions,
  onJob?: (request: JobRequest) => void,
): JobRunner {
  const { artifacts } = ports;
  return {
    async start(id, request) {
      const key = jobKey("results", request.job, id);
      if (await artifacts.get(key)) return key;
      onJob?.(request);
      const result = await runJob(projectOf(request.job) === "test" ? { ...request, ...testOptions } : request, ports);
      await artifacts.put(key, JSON.stringify(result));
      return key;
    },
    result: async ({ job, handle }) =>
      jobResultSchema(job).parse(JSON.parse(String(await requireArtifact(artifacts, handle)))),
  };
}

export function folderArchive(root: string): Archive {
  return {
    async create(key, text) {
      const path = join(root, key);
      await mkdir(dirname(path), { recursive: true });
      const drafts = await mkdtemp(join(root, ".draft-"));
      try {
        // A link appears whole, and never over another file.
        await writeFile(join(drafts, "record"), text, { mode: 0o400 });
        await link(join(drafts, "record"), path);
      } catch (error) {
        if (!existsSync(path)) throw error;
      } finally {
        await rm(drafts, { recursive: true });
      }
    },
    async read(name) {
      const folder = join(root, name);
      const files = existsSync(folder) ? (await readdir(folder)).sort() : [];
      return Promise.all(files.map((file) => readFile(join(folder, file), "utf8")));
    },
  };
}
