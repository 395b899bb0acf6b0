const WAKE_REASONS = [
  "tick",
  "change",
  /** A person is waiting, so a failing channel is tried now and not when its back-off ends. */
  "manual",
  /** Even a broken channel is tried now. */
  "test",
  /** Only see that the secrets can be read. */
  "examine",
  /** Only take note of what is already history, if the channel is new. */
  "enrol",
] as const;

/** All that a queue message says. The reason changes when a channel is tried, never what is pending for it. */
export type WakeReason = (typeof WAKE_REASONS)[number];

/** Any message at all is a wake-up. */
export function readWakeReason(body: string): WakeReason {
  return WAKE_REASONS.find((reason) => reason === body) ?? "change";
}
