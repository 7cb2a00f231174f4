// Batches, transfers, tuning and credit. docs/commands.md and docs/named-batches.md describe the keys.
import { type Decoded, flag, list, maybeNumber, number, record, text } from "./decode";

const standing = {
  rank: number,
  name: text,
  out: text,
  state: text,
  submitted: number,
  seconds_left: maybeNumber,
  total: number,
  done: number,
  failed: number,
  cancelled: number,
  running: number,
  waiting: number,
  paused: number,
  held: number,
};
export const batch = record(standing);
export const batchInFull = record({
  ...standing,
  tasks: list(record({ name: text, fraction_done: number, run_seconds: number })),
  failures: list(record({ name: text, message: text, ran_on: text })),
});

export const transfer = record({
  rank: number,
  name: text,
  project: text,
  direction: text,
  state: text,
  size_bytes: maybeNumber,
  moved_bytes: maybeNumber,
  bytes_per_second: maybeNumber,
  failures: number,
  wait_seconds: maybeNumber,
});

const setting = { at_once: number, mps_percent: number };
const trial = record({ ...setting, speed: maybeNumber, error: number, samples: number, failure: text });
const study = record({
  key: text,
  app: text,
  model: text,
  card_name: text,
  settled: flag,
  chosen: record(setting),
  gain: maybeNumber,
  why: text,
  trials: list(trial),
});
export const tuning = record({ tuning: list(study) });

export const statistics = record({
  project_statistics: list(
    record({ master_url: text, daily_statistics: list(record({ host_expavg_credit: number })) }),
  ),
});

export const manager = record({ acct_mgr_url: text, acct_mgr_name: text });

export type Batch = Decoded<typeof batch>;
export type Transfer = Decoded<typeof transfer>;
export type Trial = Decoded<typeof trial>;
export type Study = Decoded<typeof study>;
