/** The limits of ingest, which senders share. docs/client.md states each of them. */
import { DAY } from "../text/duration.js";

export const MAX_EVENT_BYTES = 64 * 1024;
/** Of one request to the endpoint, and of one queue message that our own senders write. */
export const MAX_BODY_BYTES = 256 * 1024;

/** Longer texts and lists are cut, not refused. With these, a counter stays below DynamoDB's 400 KB. */
export const KEPT = { name: 100, error: 800, stack: 1_500, prompt: 500, attempts: 20 } as const;

/** A role or service keeps its place for this long after it was last seen. */
export const LIVE_FOR = DAY;
/** So many places for names that fail, and as many for names that only succeed. */
export const MAX_LIVE = { chain: 200, reply: 50 } as const;
/** Further places for failing names that have been seen before. */
export const RESERVED = { chain: 100, reply: 25 } as const;
/** Open episodes of one service. Further causes share one more. */
export const MAX_CAUSES = 10;

/** How many failures of a role or service are remembered, to recognise a repeat: during trouble, and after it. */
export const REMEMBERED = { failing: 2_000, healthy: 128 } as const;
