import { Cron } from "croner";
import * as z from "zod";

const FORM = "expected a cron expression of five fields (minute hour day month weekday), such as 0 2 * * SUN";

/** In a file of its own, so that only the functions that need the library bundle it. */
export const cronExpression = z
  .string(FORM)
  .trim()
  .max(200, FORM)
  .check((context) => {
    const problem = findProblem(context.value);
    if (problem) context.issues.push({ code: "custom", input: context.value, message: problem });
  });

function findProblem(expression: string): string | undefined {
  // The library would take a text with a colon for one moment.
  if (expression === "" || expression.includes(":")) return FORM;
  try {
    return new Cron(expression, { mode: "5-part" }).nextRun() ? undefined : "expected a date that exists";
  } catch {
    return FORM;
  }
}
