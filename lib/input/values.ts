import * as z from "zod";
import { DAY, formatDuration, parseDuration } from "../text/duration.js";
import { parseTime, TIME_FORMS } from "../text/time.js";

/** A duration as people write it, parsed to milliseconds. Give it a default with `.prefault("1h")`. */
export function duration(min = 0, max = 365 * DAY): z.ZodType<number, string> {
  const error = `expected a duration with a unit, such as 30m, 4h or 7d, from ${formatDuration(min)} to ${formatDuration(max)}`;
  return z.string({ error }).transform((text, context) => {
    const value = parseDuration(text);
    if (value !== undefined && value >= min && value <= max) return value;
    context.addIssue(error);
    return z.NEVER;
  });
}

/** A moment as people write it, parsed to epoch milliseconds. */
export const moment = z.union([z.string(), z.number()], `expected ${TIME_FORMS}`).transform((value, context) => {
  const time = parseTime(value);
  if (time !== undefined) return time;
  context.addIssue(`expected ${TIME_FORMS}`);
  return z.NEVER;
});

export const timeZone = z.string().transform((name, context) => {
  try {
    // Building a formatter costs a cold start tens of milliseconds, so the default is spared it.
    if (name === "UTC") return name;
    const known = new Intl.DateTimeFormat("en", { timeZone: name }).resolvedOptions().timeZone;
    if (/^[a-z]/i.test(known)) return known.toLowerCase() === name.toLowerCase() ? known : name;
  } catch {}
  context.addIssue("expected an IANA time zone, such as UTC or Europe/Berlin");
  return z.NEVER;
});

function number(error: string): z.ZodNumber {
  const isQuoted = (input: unknown): boolean => typeof input === "string" && /^[\d.]+$/.test(input);
  return z.number({ error: ({ input }) => (isQuoted(input) ? `${error}, without quotes` : error) });
}

export function wholeNumber(min: number, max: number): z.ZodNumber {
  const error = `expected a whole number from ${min} to ${max}`;
  return number(error).int({ error }).min(min, { error }).max(max, { error });
}

const SHARE = "expected a share above 0 and at most 1, such as 0.5 for 50%";
export const share = number(SHARE).gt(0, SHARE).max(1, SHARE);

/** One value or a list of them, parsed to a list. */
export function oneOrMany<Item extends z.ZodType>(
  item: Item,
): z.ZodType<z.output<Item>[], z.input<Item> | readonly z.input<Item>[]> {
  return z.preprocess(
    (value: z.input<Item> | readonly z.input<Item>[]) => (Array.isArray(value) ? value : [value]),
    z.array(item).min(1).max(500),
  );
}

/** A name or id, with `*` and `?` as wildcards. */
export const glob = z.string().min(1).max(300);

/** Label values that failures must share, by the label's name. */
export const labelGlobs = z
  .record(z.string().min(1).max(63), z.union([glob, z.number().transform(String)], "expected a value or a glob"))
  .refine((labels) => Object.keys(labels).length <= 10, "expected at most 10 labels");

export const regularExpression = z
  .string()
  .min(1)
  .max(1000)
  .check((context) => {
    try {
      new RegExp(context.value);
    } catch (error) {
      // The engine's message quotes the pattern, which under `redact` may be a secret itself.
      const message = `expected a regular expression (${String(error).split(": ").at(-1)?.toLowerCase()})`;
      context.issues.push({ code: "custom", input: context.value, message });
    }
  });

/** No such name holds "://", and the commonest secret, a webhook's URL, does. */
const secretName = z
  .string()
  .min(1)
  .regex(/^(?!.*:\/\/)/, "expected the name under which the secret is kept; never the secret itself");

/** Where a secret is kept. The config never holds the secret itself. */
export const secretReference = z.union(
  [
    z.strictObject({
      secret: secretName.describe("A Secrets Manager name or ARN"),
      key: z.string().min(1).optional().describe("The field to take when the secret is JSON"),
    }),
    z.strictObject({ parameter: secretName.describe("A Parameter Store name") }),
    z.strictObject({ env: secretName.describe("An environment variable, for local runs only") }),
  ],
  "expected { secret: NAME }, { parameter: /name } or, for local runs, { env: NAME }; never the secret itself",
);
export type SecretReference = z.output<typeof secretReference>;
