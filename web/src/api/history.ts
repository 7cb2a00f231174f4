// What has happened. docs/history.md describes the keys.
import { type Decoded, flag, list, maybeNumber, number, record, text } from "./decode";

const ending = {
  id: number,
  name: text,
  project: text,
  app: text,
  batch: text,
  outcome: text,
  exit_status: number,
  message: text,
  started: maybeNumber,
  ended: number,
  run_seconds: number,
  cpu_seconds: number,
  cards: list(text),
  card_name: text,
  setting: text,
  peak_memory_bytes: maybeNumber,
  energy_joules: maybeNumber,
  energy_estimated: flag,
  tuning_gain: maybeNumber,
  has_stderr: flag,
};
export const endedTask = record(ending);
export const stderrOfTask = record({ stderr: text });

/** Of any list, when no rows are asked for. */
export const rowCount = record({ total: number, energy_joules: maybeNumber, energy_estimated: flag });

const totals = record({
  day: text,
  project: text,
  done: number,
  failed: number,
  credit: maybeNumber,
});
export const stats = record({ rows: list(totals), total: totals });

const span = record({
  from: number,
  to: number,
  busy: flag,
  busy_share: number,
  project: text,
  app: text,
  task: text,
  tasks: number,
  failed: number,
  at_once: number,
  cause: text,
  reason: text,
});
const reading = record({ time: number, temperature_celsius: maybeNumber, power_watts: maybeNumber });
const cardTimeline = record({
  id: text,
  name: text,
  oldest: maybeNumber,
  busy_share: maybeNumber,
  energy_joules: maybeNumber,
  spans: list(span),
  readings: list(reading),
});
export const timeline = record({ since: number, until: number, cards: list(cardTimeline) });

export type EndedTask = Decoded<typeof endedTask>;
export type Totals = Decoded<typeof totals>;
export type Span = Decoded<typeof span>;
export type Reading = Decoded<typeof reading>;
export type CardTimeline = Decoded<typeof cardTimeline>;
