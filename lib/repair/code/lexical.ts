/** Search by words, for the reports that name no code. */
import MiniSearch from "minisearch";
import { stemmer } from "stemmer";

export interface SearchedFile {
  path: string;
  text: string;
  /** The subjects of the commits that changed it, which describe it in its users' words. */
  history: string;
}

export interface WordMatches {
  /** By path. The best file has 1, and one that shares no word with the report is absent. */
  scores: Map<string, number>;
  /** The line around which a text has most of the report's rare words. */
  bestLine(text: string): number;
}

/** A file's name is a summary of it, as a title is of a report. */
const FIELD_WEIGHTS = { text: 1, path: 2, history: 1 };
const TITLE_WEIGHT = 2;
/** The usual constants. MiniSearch's own `d` rewards any match at all, and so the largest files. */
const BM25 = { k: 1.2, b: 0.75, d: 0 };
const WINDOW_LINES = 10;
/** Common in any report but rare in code, so BM25 would take them for evidence, and favour files with long comments. */
const FILLER = `about also an and any are as at be but by can could did do does for from had has have how if in into is it
  its just my no not of on or our should so some than that the their them then there these they this to was we were what
  when which will with would you your actual behavior behaviour bug environment expected issue reproduce steps version`;

export function matchWords(files: readonly SearchedFile[], title: string, body: string): WordMatches {
  const query = queryTerms(title, body);
  const index = new MiniSearch<SearchedFile>({
    idField: "path",
    fields: Object.keys(FIELD_WEIGHTS),
    tokenize: termsIn,
    // There is one query, so no other term needs indexing.
    processTerm: (term) => query.has(term) && term,
  });
  index.addAll(files);

  // Term by term: in a search for many, MiniSearch multiplies a score by the number that matched.
  const totals = new Map<string, number>();
  const rarity = new Map<string, number>();
  for (const [term, weight] of query) {
    const hits = index.search(term, { tokenize: (whole) => [whole], boost: FIELD_WEIGHTS, bm25: BM25 });
    for (const { id, score } of hits) totals.set(id, (totals.get(id) ?? 0) + weight * score);
    rarity.set(term, weight * Math.log(1 + files.length / (hits.length || 1)));
  }
  const highest = [...totals.values()].reduce((most, score) => Math.max(most, score), 0);

  return {
    scores: new Map([...totals].map(([path, score]) => [path, score / highest])),
    bestLine(text) {
      const lines = text.split("\n").map((line) => termsIn(line).filter((term) => query.has(term)));
      const scores = lines.map((own, at) => {
        const near = new Set(own.length > 0 ? lines.slice(at, at + WINDOW_LINES).flat() : []);
        return [...near].reduce((sum, term) => sum + (rarity.get(term) ?? 0), 0);
      });
      return scores.reduce((best, score, at) => (score > (scores[best] ?? 0) ? at : best), 0) + 1;
    },
  };
}

/** A word counts for more when it is repeated, but a pasted log must not drown the rest. Links are mostly noise. */
function queryTerms(title: string, body: string): Map<string, number> {
  const counts = new Map<string, number>();
  const prose = body.replace(/https?:\/\/\S+|<!--[^>]*-->/g, " ");
  for (const term of termsIn(prose)) counts.set(term, (counts.get(term) ?? 0) + 1);
  const weights = new Map([...counts].map(([term, count]) => [term, 1 + Math.log(count)]));
  for (const term of new Set(termsIn(title))) weights.set(term, (weights.get(term) ?? 0) + TITLE_WEIGHT);
  for (const term of termsIn(FILLER)) weights.delete(term);
  return weights;
}

/** `parseDates` gives "pars", "date" and "parsedates", so that prose finds code and a whole name finds itself. */
function termsIn(text: string): string[] {
  return (text.match(/[\p{L}_][\p{L}\p{N}_]{1,79}/gu) ?? []).flatMap(termsOfName);
}

const MAX_CACHED_NAMES = 200_000;
const cache = new Map<string, string[]>();

function termsOfName(name: string): string[] {
  const known = cache.get(name);
  if (known) return known;
  const words = name.split(/_+|(?<=\p{Ll})(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll})/u).filter((word) => word.length > 1);
  const terms = [...words.map((word) => stemmer(word)), ...(words.length > 1 ? [words.join("").toLowerCase()] : [])];
  if (cache.size < MAX_CACHED_NAMES) cache.set(name, terms);
  return terms;
}
