import * as z from "zod";
import { regularExpression } from "../input/values.js";

export const redactSettingsSchema = z.strictObject({
  patterns: z.array(regularExpression).max(100).default([]).describe("Regular expressions for your own secrets"),
  userData: z.boolean().default(true).describe("Remove users' data that errors quote: prompts, SQL values, inputs"),
});
