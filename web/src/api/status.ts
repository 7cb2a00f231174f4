// What a host is doing now. docs/commands.md describes the keys.
import { counts, type Decoded, flag, list, maybe, maybeNumber, number, record, text } from "./decode";

const reason = { about: text, cause: text, text, meaning: text };
export const reasons = record({ explanation: list(record({ ...reason, detail: list(record(reason)) })) });

export const task = record({
  rank: number,
  name: text,
  project: text,
  app: text,
  state: text,
  fraction_done: number,
  run_seconds: number,
  seconds_left: maybeNumber,
  deadline: maybeNumber,
  exit_status: maybeNumber,
  cards: list(text),
});

const card = record({
  id: text,
  name: text,
  pci: text,
  cause: text,
  reason: text,
  meaning: text,
  pause: text,
  temperature_celsius: maybeNumber,
  power_watts: maybeNumber,
  utilisation: maybeNumber,
  memory_bytes: maybeNumber,
  free_memory_bytes: maybeNumber,
  details: list(record(reason)),
});

const project = record({
  name: text,
  url: text,
  user: text,
  message: text,
  paused: flag,
  no_new_work: flag,
  detach_when_done: flag,
  resource_share: maybeNumber,
  user_credit: maybeNumber,
  host_credit: maybeNumber,
  last_contact: maybeNumber,
  wait_seconds: maybeNumber,
  task_counts: counts,
});

export const message = record({ number, time: number, project: text, text, notice: flag });

const activity = record({ mode: text, reason: text, paused: flag, draining: flag, until: maybeNumber });

const status = record({
  version: text,
  computing: activity,
  gpus: activity,
  network: activity,
  cards: list(card),
  tasks: list(task),
  projects: list(project),
});

const host = record({
  name: text,
  where: text,
  /** Why it is down; empty if it is up. */
  problem: text,
  last_seen: maybeNumber,
  /** Of a host that is down, the last that it gave. */
  status: maybe(status),
  notices: record({ messages: list(message) }),
});

export const fleet = record({ now: number, started: number, hosts: list(host) });

export type Task = Decoded<typeof task>;
export type Card = Decoded<typeof card>;
export type Project = Decoded<typeof project>;
export type Message = Decoded<typeof message>;
export type Activity = Decoded<typeof activity>;
export type Status = Decoded<typeof status>;
export type Host = Decoded<typeof host>;
export type Fleet = Decoded<typeof fleet>;
