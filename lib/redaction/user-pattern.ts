import { type Context, createContext, Script } from "node:vm";
import { eachMatch } from "../text/scan.js";

/** A regular expression from the config. Each method returns `undefined` if the pattern is too slow for this text. */
export interface UserPattern {
  test(text: string): boolean | undefined;
  /** Where each match starts and ends. */
  findAll(text: string): [start: number, end: number][] | undefined;
}

const SEARCH_TIMEOUT_MS = 100;
/** What slow searches may take in all before the pattern is restricted to shorter texts. */
const BUDGET_MS = 500;
/** Each search adds this to the budget, so that a fast pattern never runs out. */
const ALLOWANCE_MS = 0.25;
const ALLOWANCE_MS_PER_CHARACTER = 0.0001;
const RESTRICTION_MS = 60_000;

/** Shared by all callers, so that compiling a pattern again does not renew its budget. */
const compiled = new Map<string, UserPattern>();

/**
 * Compiles a user's pattern so that it cannot hang the process, on one text or over many. It uses a time limit, because
 * linear-time engines have no lookarounds or backreferences.
 */
export function compileUserPattern(source: string, flags: "" | "i" = ""): UserPattern {
  const key = `${flags}/${source}`;
  const pattern = compiled.get(key) ?? compile(source, flags);
  compiled.set(key, pattern);
  return pattern;
}

/** `name` is the pattern's place in the config. Do not quote a redaction pattern: it may be a secret itself. */
export function slowPatternWarning(name: string): string {
  return `${name} is too slow. Simplify it: look for a repeat inside a repeat, such as (a+)+`;
}

function compile(source: string, flags: string): UserPattern {
  const [first, every] = [new RegExp(source, flags), new RegExp(source, `${flags}g`)];
  const budgeted = timeBudget();
  // With no group and one repeat, a search is quadratic at worst. On a short text that is cheaper than a timer.
  const isSimple = !source.includes("(") && source.split(/[*+?{]/).length <= 2;
  const run = <Result>(text: string, search: () => Result): Result | undefined =>
    isSimple && text.length <= 500 ? search() : budgeted(text.length, search);
  return {
    test: (text) => run(text, () => first.test(text)),
    findAll: (text) =>
      run(text, () => {
        const found: [number, number][] = [];
        eachMatch(every, text, ({ 0: match, index }) => found.push([index, index + match.length]));
        return found;
      }),
  };
}

/**
 * Each time the budget runs out, the longest text that is still searched is halved. So the total time is bounded, and
 * short texts, such as names, are still searched.
 */
function timeBudget(): <Result>(length: number, search: () => Result) => Result | undefined {
  let budgetMs = BUDGET_MS;
  let restriction = { maxLength: Infinity, until: 0 };
  return (length, search) => {
    if (length > restriction.maxLength && performance.now() < restriction.until) return undefined;
    const { result, spentMs } = withTimeout(search);
    budgetMs = Math.min(BUDGET_MS, budgetMs + ALLOWANCE_MS + length * ALLOWANCE_MS_PER_CHARACTER) - spentMs;
    if (budgetMs < 0) {
      restriction = { maxLength: length / 2, until: performance.now() + RESTRICTION_MS };
      budgetMs = SEARCH_TIMEOUT_MS / 2;
    }
    return result;
  };
}

let sandbox: { context: Context; script: Script } | undefined;

/** The timer runs on the clock, so a search that timed out while the process had no CPU is tried again. */
function withTimeout<Result>(search: () => Result): { result: Result | undefined; spentMs: number } {
  const [startedAt, usage] = [performance.now(), process.cpuUsage()];
  let result: Result | undefined;
  let spentMs = 0;
  for (let attempt = 0; attempt < 3 && result === undefined && spentMs < SEARCH_TIMEOUT_MS / 4; attempt++) {
    try {
      sandbox ??= { context: createContext(), script: new Script("search()") };
      sandbox.context.search = search;
      result = sandbox.script.runInContext(sandbox.context, { timeout: SEARCH_TIMEOUT_MS });
    } catch {
      // It timed out, or backtracking overflowed the stack.
    }
    const { user, system } = process.cpuUsage(usage);
    spentMs = Math.min(performance.now() - startedAt, (user + system) / 1000);
  }
  return { result, spentMs };
}
