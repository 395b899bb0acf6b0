import { randomBytes } from "node:crypto";
import { expect, it } from "vitest";
import { createRedactor } from "../../../lib/redaction/redact.js";
import { createJournal } from "../../../lib/repair/jobs/activity.js";

it("keeps a job's record redacted and small, with each command's last words and every security event", () => {
  const token = `ghp_${randomBytes(18).toString("hex")}`;
  const journal = createJournal(createRedactor());
  const output = `${`using ${token}\n`.repeat(500)}3 failed`;

  for (let n = 0; n < 200; n++)
    journal.record({ type: "command", command: `x ${token}`, exitCode: 1, milliseconds: 1, output });
  journal.record({ type: "security", severity: "high", message: "m".repeat(400) });

  const entries = journal.entries();
  expect(JSON.stringify(entries).length).toBeLessThan(42_000);
  expect(JSON.stringify(entries)).not.toContain(token.slice(-12));
  expect(entries[0].output).toMatch(/3 failed$/);
  expect(entries.slice(-2)).toMatchObject([{ type: "security" }, { type: "omitted", count: 202 - entries.length }]);
});
