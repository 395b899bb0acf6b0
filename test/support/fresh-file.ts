/** Test files share a process, so that each does not load the AWS SDK and the CDK again. This keeps them apart. */
import { afterAll, vi } from "vitest";

// Each file gets its own copy of the project's modules. Only packages stay loaded.
vi.resetModules();

afterAll(() => {
  vi.useRealTimers();
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
  vi.unstubAllGlobals();
});
