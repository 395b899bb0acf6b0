/** Fits any number of alerts into a few posts, saying less of each as they grow in number. */
import type { Alert } from "../../delivery/alert.js";
import type { Origin, Post } from "../../delivery/channel.js";
import { formatCount } from "../../text/numbers.js";
import { type Card, cardOf, fittedCard, footerOf, type ListStyle, listLines } from "./card.js";
import { tally } from "./plain.js";
import { type Story, storiesOf, toneOf } from "./stories.js";
import { largest } from "./text.js";

export interface Layout<Payload> {
  origin: Origin;
  /** Lays out and escapes the cards of one post. */
  build(cards: readonly Card[]): Payload;
  /** Whether the service's limits allow it. They must leave room for any headline with its footer. */
  fits(payload: Payload): boolean;
}

interface Brevity {
  /** How many stories of each sort are shown in full. */
  inFull: number;
  style: ListStyle;
}

const MAX_POSTS = 5;
/** Of more than a handful of alerts, nobody reads more posts than this: detail gives way first. */
const STORM = { alerts: 10, posts: 2 };

const BREVITIES: readonly Brevity[] = [
  { inFull: Infinity, style: "line" },
  { inFull: 5, style: "line" },
  { inFull: Infinity, style: "tag" },
  { inFull: 5, style: "tag" },
];
const BRIEFEST: Brevity = { inFull: 2, style: "name" };

/** At most `MAX_POSTS` posts. Each lists just the alerts that it shows, so a retry repeats no earlier post. */
export function pack<Payload>(alerts: readonly Alert[], layout: Layout<Payload>): Post<Payload>[] {
  const fits = (cards: readonly Card[]): boolean => layout.fits(layout.build(cards));
  return arrange(alerts, layout.origin, fits).map((cards) => ({
    alerts: alertsIn(cards),
    payload: layout.build(cards),
  }));
}

export function alertsIn(cards: readonly Card[]): Alert[] {
  return cards.flatMap(({ alerts }) => alerts);
}

type Fits = (cards: readonly Card[]) => boolean;

function arrange(alerts: readonly Alert[], origin: Origin, fits: Fits): Card[][] {
  const budget = alerts.length > STORM.alerts ? STORM.posts : MAX_POSTS;
  for (const { inFull, style } of BREVITIES) {
    const { posts, left } = fill(storiesOf(alerts, inFull), style, origin, Array(budget).fill(fits));
    if (left.length === 0) return posts;
  }

  const stories = storiesOf(alerts, BRIEFEST.inFull);
  // No count of what is left can be longer than the count of everything.
  const reserved = countCard(
    stories.flatMap((story) => story.alerts),
    origin,
  );
  const rooms: Fits[] = [...Array(MAX_POSTS - 1).fill(fits), (cards) => fits([...cards, reserved])];
  const { posts, left } = fill(stories, BRIEFEST.style, origin, rooms);
  if (left.length === 0) return posts;
  return [...posts.slice(0, MAX_POSTS - 1), [...(posts[MAX_POSTS - 1] ?? []), countCard(left, origin)]];
}

/** Fills one post for each of `rooms`, in order. */
function fill(
  stories: readonly Story[],
  style: ListStyle,
  origin: Origin,
  rooms: readonly Fits[],
): { posts: Card[][]; left: Alert[] } {
  const posts: Card[][] = [];
  const waiting = [...stories];
  for (const fits of rooms) {
    const cards: Card[] = [];
    for (let story = waiting[0]; story; story = waiting[0]) {
      const card = nextCard(story, style, origin, cards, fits);
      if (!card) break;
      cards.push(card);
      if (card.alerts.length < story.alerts.length) {
        waiting[0] = continuation(story, card.alerts.length);
        break;
      }
      waiting.shift();
    }
    if (cards.length > 0) posts.push(cards);
  }
  return { posts, left: waiting.flatMap(({ alerts }) => alerts) };
}

/** As much of the story as there is room for after `before`. It is cut to fit a post of its own, not what is left. */
function nextCard(story: Story, style: ListStyle, origin: Origin, before: Card[], fits: Fits): Card | undefined {
  const listing = (head: Card, count: number): Card => {
    if (!story.listed) return head;
    const alerts = story.alerts.slice(0, count);
    const lines = [...head.lines, ...listLines(story, alerts, style)];
    return { ...head, alerts, lines, footer: footerOf(alerts, origin) };
  };
  const head = fittedCard(story, origin, (card) => fits([listing(card, 1)]));
  const count = largest(story.listed ? story.alerts.length : 1, (some) => fits([...before, listing(head, some)]));
  return count > 0 ? listing(head, count) : undefined;
}

function continuation(story: Story, shown: number): Story {
  const headline = story.headline.replace(/^(Continued: )?/, "Continued: ");
  return { ...story, headline, alerts: story.alerts.slice(shown), lines: [], links: [] };
}

function countCard(alerts: readonly Alert[], origin: Origin): Card {
  const headline = `${formatCount(alerts.length)} more did not fit`;
  const lines = [{ text: `${tally(alerts)}. "blockwatch status" lists them.` }];
  const card = cardOf({ alerts, tone: toneOf(alerts), headline, lines, links: [], listed: false }, origin);
  return { ...card, footer: footerOf(alerts.slice(-1), origin) };
}
