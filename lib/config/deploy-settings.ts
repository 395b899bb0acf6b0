import * as z from "zod";
import { duration, oneOrMany, wholeNumber } from "../input/values.js";
import { DAY, MINUTE } from "../text/duration.js";

/** The periods that CloudWatch Logs accepts, up to a year. */
const RETENTION_DAYS = [1, 3, 5, 7, 14, 30, 60, 90, 120, 150, 180, 365];

const arn = z.string().regex(/^(arn:|\$\{Token\[)/, "expected an ARN");

export const deploySettingsSchema = z.strictObject({
  alarmEmails: oneOrMany(z.string().regex(/^\S+@\S+$|^\$\{Token\[/, "expected an e-mail address"))
    .optional()
    .describe("Subscribed to the topic that says when Blockwatch itself is broken"),
  alarmTopicArn: arn.optional().describe("An SNS topic of your own for the alarms, in place of a new one"),
  undeliveredAfter: duration(MINUTE, DAY)
    .prefault("15m")
    .describe("Raise an alarm when an alert has waited this long for its channel"),
  runbookUrl: z
    .string()
    .max(300)
    .regex(/^https?:\/\/[^\s#]+$/, "expected an http or https URL with no #fragment")
    .optional()
    .describe("Where your copy of docs/runbook.md is shown; each alarm links to its entry there"),
  dashboard: z.boolean().default(true).describe("Create the CloudWatch dashboard"),
  logRetention: duration(DAY)
    .refine((period) => RETENTION_DAYS.includes(period / DAY), `expected one of ${RETENTION_DAYS.join("d, ")}d`)
    .prefault("30d")
    .describe("How long the functions' logs are kept"),
  endpointConcurrency: wholeNumber(1, 1_000)
    .optional()
    .describe("Caps the ingest endpoint, so that a flood of requests leaves the account's other functions room"),
  secretKeyArns: oneOrMany(arn).optional().describe("Your own KMS keys that encrypt secrets and parameters named here"),
});
