import { randomUUID } from "node:crypto";
import { KEPT } from "../ingest/limits.js";
import { keptAttempts, type ReportedEvent, redactEnds, redactName, toLine } from "../ingest/wire.js";
import { createRedactor, type Redactor } from "../redaction/redact.js";
import { describeError } from "../runtime/errors.js";
import { SECOND } from "../text/duration.js";
import { isoTime } from "../text/time.js";
import { createOutbox } from "./outbox.js";
import { throttleSuccesses } from "./throttle.js";
import { type Destination, transportTo } from "./transport.js";

export interface ReporterOptions extends Destination {
  /** The longest that one send, and so `flush()`, may take. Default: 3,000. */
  timeoutMs?: number | undefined;
  /** Regular expressions for secrets of your own, as in the config's `redact.patterns`. */
  redactPatterns?: readonly string[] | undefined;
  /** As the config's `redact.userData`. Default: true. */
  redactUserData?: boolean | undefined;
  /** Called for events that could not be sent. Default: a process warning. */
  onError?: ((error: Error) => void) | undefined;
}

export interface Reporter {
  /** Returns at once and never throws. The event is redacted, then sent in the background. */
  report(event: ReportedEvent): void;
  /** Sends what is waiting. It never rejects, and gives up after `timeoutMs`. */
  flush(): Promise<void>;
}

const SILENT: Reporter = { report: () => {}, flush: async () => {} };

/** With no destination in the options or the environment, the reporter does nothing. */
export function createReporter(options: ReporterOptions = {}): Reporter {
  const { timeoutMs = 3 * SECOND, onError = (error) => process.emitWarning(error.message, "Blockwatch") } = options;
  let redact = createRedactor();
  const complain = (what: string, error: unknown): void => {
    try {
      onError(new Error(`${what}: ${redact(describeError(error), KEPT.error)}`));
    } catch {}
  };
  const safely = (take: Reporter["report"]) => (event: ReportedEvent) => {
    try {
      take(event);
    } catch (error) {
      complain("Could not report an event", error);
    }
  };

  try {
    redact = createRedactor({ patterns: options.redactPatterns, userData: options.redactUserData });
    const transport = transportTo(options, process.env);
    if (!transport) return SILENT;
    const outbox = createOutbox(transport, timeoutMs, complain);
    const throttle = throttleSuccesses(safely((event) => outbox.add(toLine(redactEvent(event, redact)))));
    return {
      report: safely((event) => throttle.pass({ ...event, at: event.at ?? isoTime(nextMoment(event)) })),
      flush() {
        throttle.release();
        return outbox.flush();
      },
    };
  } catch (error) {
    complain("Nothing will be reported", error);
    return SILENT;
  }
}

let last = { at: 0, type: "" };

/** Events count by their time, so a success and a failure never share a millisecond. */
function nextMoment({ type }: ReportedEvent): number {
  const now = Date.now();
  // Further ahead than a burst can explain, the clock has been set back.
  const floor = last.at - now > SECOND ? now : last.at + (type === last.type ? 0 : 1);
  last = { at: Math.max(now, floor), type };
  return last.at;
}

/** Copies only the known fields, so that nothing leaves the process unredacted. */
function redactEvent(event: ReportedEvent, redact: Redactor): ReportedEvent {
  const name = (value: unknown): string | undefined => (value == null ? undefined : redactName(String(value), redact));
  const text = (value: unknown, length: number): string | undefined =>
    value == null ? undefined : redactEnds(String(value), length, redact);
  const { at } = event;

  switch (event.type) {
    case "chain.succeeded":
      return { type: event.type, at, role: name(event.role) };
    case "reply.succeeded":
      return { type: event.type, at, service: name(event.service) };
    case "chain.failed":
      return {
        type: event.type,
        at,
        role: name(event.role),
        runId: name(event.runId ?? randomUUID()),
        task: text(event.task, KEPT.name),
        attempts: keptAttempts(event.attempts).map(({ provider, model, ok, error }) => ({
          provider: text(provider, KEPT.name) ?? "",
          model: text(model, KEPT.name) ?? "",
          ok,
          error: text(error, KEPT.error),
        })),
      };
    case "reply.failed":
      return {
        type: event.type,
        at,
        id: name(event.id ?? randomUUID()),
        service: name(event.service),
        error: text(event.error, KEPT.error) ?? "",
        exception: text(event.exception, KEPT.name),
        stack: text(event.stack, KEPT.stack),
        backend: text(event.backend, KEPT.name),
        user: text(event.user, KEPT.name),
        channel: text(event.channel, KEPT.name),
        server: text(event.server, KEPT.name),
        prompt: text(event.prompt, KEPT.prompt),
        shadow: event.shadow,
      };
  }
}
