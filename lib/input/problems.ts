import type * as z from "zod";

/** Bad usage or configuration: the message says what to change. The CLI exits with 2. */
export class UsageError extends Error {
  override readonly name = "UsageError";
}

const MAX_PROBLEMS = 10;

/** Parses input from a person. Each problem names its key and what that key accepts. */
export function parseInput<Schema extends z.ZodType>(schema: Schema, input: unknown, what: string): z.output<Schema> {
  const result = schema.safeParse(input, { error: explain });
  if (result.success) return result.data;
  const problems = result.error.issues.map(({ path, message }) =>
    path.length > 0 ? `${formatPath(path)}: ${message}` : message,
  );
  const rest = problems.length - MAX_PROBLEMS;
  const shown = [...problems.slice(0, MAX_PROBLEMS), ...(rest > 0 ? [`and ${rest} more`] : [])];
  throw new UsageError(`Invalid ${what}:${shown.length > 1 ? "\n  " : " "}${shown.join("\n  ")}`);
}

function formatPath(path: readonly PropertyKey[]): string {
  return path
    .map((key) => (typeof key === "number" ? `[${key}]` : `.${quotable(String(key))}`))
    .join("")
    .replace(/^\./, "");
}

/** A key is quoted only as far as it looks like one: a URL can be pasted there too. */
function quotable(key: string): string {
  return key.replace(/:\/\/.*|(?<=^.{60}).+/s, "…");
}

const KINDS: Record<string, string> = {
  object: "keys with values, such as { key: value }",
  record: "names with their settings, such as { name: { key: value } }",
  array: "a list, such as [a, b]",
  string: "text",
  number: "a number",
  int: "a whole number",
  boolean: "true or false",
};

/** Never quotes the value: a misplaced secret would end up in a CI log. */
function explain(issue: z.core.$ZodRawIssue): string | undefined {
  switch (issue.code) {
    case "unrecognized_keys":
      return explainKeys(issue.keys, shapeOf(issue.inst));
    case "invalid_type": {
      const kind = KINDS[issue.expected] ?? issue.expected;
      if (issue.input === undefined) return `is required (${kind})`;
      const needsQuotes = issue.expected === "string" && ["number", "boolean"].includes(typeof issue.input);
      return `expected ${kind}${needsQuotes ? "; put it in quotes" : ""}`;
    }
    case "invalid_value":
      return oneOf(issue.values);
    case "invalid_union":
      return "options" in issue && Array.isArray(issue.options) ? oneOf(issue.options) : undefined;
    case "too_small":
      return issue.minimum === 1 && issue.origin !== "number" ? "must not be empty" : undefined;
    case "invalid_key":
      return issue.issues[0]?.message;
    default:
      return undefined;
  }
}

function oneOf(values: readonly unknown[]): string {
  const named = values.filter((value) => value !== undefined);
  return `expected ${named.length > 1 ? "one of " : ""}${named.join(", ")}`;
}

function explainKeys(keys: readonly string[], shape: z.core.$ZodShape): string {
  const known = Object.keys(shape).filter((key) => key !== "$schema");
  const unknown = keys.slice(0, MAX_PROBLEMS).map((key) => {
    const parents = known.filter((name) => Object.hasOwn(shapeOf(shape[name]), key));
    return `${JSON.stringify(quotable(key))}${parents.length > 0 ? ` (it belongs under ${parents.join(" or ")})` : ""}`;
  });
  return `unknown key ${unknown.join(", ")}; the keys here are ${known.join(", ")}`;
}

/** The keys of an object's schema, through any default or `optional` around it. */
function shapeOf(schema: { _zod: { def: object } } | undefined): z.core.$ZodShape {
  const def: Partial<Pick<z.core.$ZodObjectDef, "shape"> & Pick<z.core.$ZodOptionalDef, "innerType">> | undefined =
    schema?._zod.def;
  return def?.shape ?? (def?.innerType ? shapeOf(def.innerType) : {});
}
