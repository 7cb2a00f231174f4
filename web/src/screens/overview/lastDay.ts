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
  stuckTransfers: number;
  until: number;
  cards: CardTimeline[];
}

async function readLastDay(host: string, now: number): Promise<LastDay> {
  const since = now - day;
  const ended = (outcome: string) => read("stoker_history", { host, outcome, since, most: 1 }, rowCount);
  const [done, failed, today, stuck, { until, cards }] = await Promise.all([
    ended("done"),
    ended("failed"),
    read("stoker_stats", { host, since: now }, stats),
    read("transfers", { host, only_state: "retrying", most: 0 }, rowCount),
    read("stoker_timeline", { host, most: 120 }, timeline),
  ]);
  return {
    done: done.total,
    failed: failed.total,
    credit: today.total.credit,
    stuckTransfers: stuck.total,
    until,
    cards,
  };
}

/** By host, and undefined for one whose history cannot be read. */
export type LastDays = Map<string, LastDay | undefined>;

export function useLastDay(): LastDays | undefined {
  const { now } = useFleet();
  const hosts = namesOf(useLiveHosts());
  return usePoll(hosts, () => readEach(hosts, (host) => readLastDay(host, now)), 10).data;
}
