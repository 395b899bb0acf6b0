import * as z from "zod";
import { redactedSchema } from "../../redaction/redacted.js";
import { activitySchema } from "../jobs/activity.js";
import { roleSchema } from "../runs/messages.js";
import { stateSchema } from "../runs/state.js";

/** A field has one type in all events, as Elasticsearch needs. */
const auditEventSchema = z.discriminatedUnion("type", [
  ...activitySchema.options,
  z.object({ type: z.literal("transition"), from: stateSchema, to: stateSchema }),
  z.object({
    /** One try at a step, or at a part of it. */
    type: z.literal("step"),
    step: z.string(),
    part: z.enum(["approval", "canary", "promote", "rollback"]).optional(),
    /** What the step ran for, if not its main work, such as "set-up". */
    purpose: z.string().optional(),
    milliseconds: z.number(),
    timeout: z.number(),
    error: redactedSchema.optional(),
  }),
  z.object({
    type: z.literal("approval"),
    action: z.enum(["requested", "approved", "denied", "granted", "expired", "voided"]),
    step: z.string(),
    commit: z.string(),
    groups: z.array(z.string()),
    caller: z.string().optional(),
    message: redactedSchema.optional(),
  }),
  z.object({ type: z.literal("note"), message: redactedSchema }),
]);
export type AuditEvent = z.output<typeof auditEventSchema>;

export const auditRecordSchema = z
  .object({
    format: z.literal(1),
    id: z.string(),
    at: z.number(),
    run: z.string(),
    bugId: z.string(),
    role: roleSchema,
  })
  .and(auditEventSchema);
export type AuditRecord = z.output<typeof auditRecordSchema>;
