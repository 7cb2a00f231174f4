// What each host did in the last 24 hours.
import { type CardTimeline, rowCount, stats, timeline } from "../../api/history";
import { readEach } from "../../api/pages";
import { read } from "../../api/request";
import { namesOf, useFleet, useLiveHosts } from "../../state/fleet";
import { usePoll } from "../../state/poll";
import { day } from "../../words/times";

export interface LastDay {
  done: number;
  failed: number;
  /** Since midnight. */
  credit?: number;
  since: number;
  until: number;
  cards: CardTimeline[];
}

/** Either is undefined if it cannot be read. */
export interface Past {
  lastDay?: LastDay;
  stuckTransfers?: number;
}

// One request follows another, or a host that hangs would take all of the browser's connections.
async function readLastDay(host: string, now: number): Promise<LastDay> {
  const ended = (outcome: string) =>
    read("stoker_history", { host, outcome, since: now - day, most: 1 }, rowCount);
  const done = await ended("done");
  const failed = await ended("failed");
  const today = await read("stoker_stats", { host, since: now }, stats);
  const spans = await read("stoker_timeline", { host, most: 120 }, timeline);
  return { done: done.total, failed: failed.total, credit: today.total.credit, ...spans };
}

async function readPast(host: string, now: number): Promise<Past> {
  const stuck = await read("transfers", { host, only_state: "retrying", most: 0 }, rowCount).catch(
    () => undefined,
  );
  return { stuckTransfers: stuck?.total, lastDay: await readLastDay(host, now).catch(() => undefined) };
}

/** By host. */
export type Pasts = Map<string, Past | undefined>;

export function usePasts(): Pasts | undefined {
  const { now } = useFleet();
  const hosts = namesOf(useLiveHosts());
  return usePoll(hosts, () => readEach(hosts, (host) => readPast(host, now)), 10).data;
}
