import { type Facets, type Identity, isTelling } from "./fingerprint.js";

export interface Member {
  fingerprint: string;
  identity: Identity;
  innerStarts: number[];
}

/** The first member says the most, and stands for the cause. */
export type Cluster<Item> = [Item, ...Item[]];

/** Messages with the same words and more causes than this are left apart, which keeps merging linear. */
const MAX_RIVALS = 50;

/** Puts together the messages that share a cause. The result does not depend on their order. */
export function mergeMembers<Item extends Member>(members: readonly Item[]): Cluster<Item>[] {
  const sorted = members.toSorted((a, b) => detail(b) - detail(a) || (a.fingerprint < b.fingerprint ? -1 : 1));
  const allWords = new Set(members.map(({ identity }) => identity.words));
  const byWords = new Map<string, { members: Cluster<Item>; known: Known }[]>();
  for (const member of sorted) {
    const words = innermostWords(member, allWords);
    const rivals = byWords.get(words) ?? [];
    byWords.set(words, rivals);
    const known = knownOf(member);
    // A message that could belong to two causes joins neither.
    const [home, other] =
      words === "" || rivals.length > MAX_RIVALS ? [] : rivals.filter((rival) => agree(rival.known, known));
    if (home && !other) {
      home.members.push(member);
      home.known = combine(home.known, known);
    } else rivals.push({ members: [member], known });
  }
  return [...byWords.values()].flat().map(({ members }) => members);
}

/** A wrapper that no rule knows shows itself when the batch also holds the message without it. */
function innermostWords({ identity: { words }, innerStarts }: Member, allWords: ReadonlySet<string>): string {
  return innerStarts.map((start) => words.slice(start)).findLast((inner) => allWords.has(inner)) ?? words;
}

type Known = Facets & { codes: string[] };
const COMPARED = ["status", "statusKind", "type", "place", "libraryPlace", "origin", "sdk", "port"] as const;

function knownOf({ identity }: Member): Known {
  const stated = Object.entries(identity.facets).filter(([, value]) => value);
  const known: Known = { ...Object.fromEntries(stated), codes: identity.codes };
  // A long message names its cause, whichever exception carried it.
  return isTelling(identity.words.split("\t")) ? { ...known, type: undefined } : known;
}

function combine(a: Known, b: Known): Known {
  const longer = (first = "", second = ""): string => (second.length > first.length ? second : first);
  return {
    ...b,
    ...a,
    advice: longer(a.advice, b.advice),
    context: longer(a.context, b.context),
    codes: b.codes.length > a.codes.length ? b.codes : a.codes,
  };
}

function agree(a: Known, b: Known): boolean {
  const within = (some: string[], all: string[]): boolean => some.every((code) => all.includes(code));
  if (!within(a.codes, b.codes) && !within(b.codes, a.codes)) return false;
  const [first = "", second = ""] = [a.advice, b.advice];
  if (!first.startsWith(second) && !second.startsWith(first)) return false;
  // Each caller adds its words in front, so a message that was passed on less often has only the last of them.
  const [outer, inner] = [` ${a.context ?? ""}`.trimEnd(), ` ${b.context ?? ""}`.trimEnd()];
  if (!outer.endsWith(inner) && !inner.endsWith(outer)) return false;
  return COMPARED.every((facet) => a[facet] === undefined || b[facet] === undefined || a[facet] === b[facet]);
}

/** What the provider said counts for more than what wrappers added, so the same member leads in most batches. */
function detail({ identity: { facets, codes } }: Member): number {
  return (
    (facets.place ? 100 : 0) +
    (facets.status ? 50 : 0) +
    3 * codes.length +
    (facets.context ? 2 : 0) +
    (facets.type ? 1 : 0)
  );
}
