// The last two weeks' totals of some hosts, a bar a day.
import React from "react";
import { stats, type Totals } from "../api/history";
import { readEach } from "../api/pages";
import { read } from "../api/request";
import { namesOf, useLiveHosts } from "../state/fleet";
import { usePoll } from "../state/poll";
import { route } from "../state/route";
import { useStore } from "../state/store";
import { sum } from "../words/quantities";
import { date, midnight } from "../words/times";
import { colour } from "./colours";
import { Plot } from "./Plot";

const daysShown = 14;

export interface Series {
  label: string;
  variable: string;
  amountIn(row: Totals): number | undefined;
}

const startOf = (day: string) => new Date(`${day}T00:00`).getTime() / 1000;

/** `seriesOf` is given every row, of which there is one for each host, day and project. */
export function DayChart({ title, seriesOf }: { title: string; seriesOf(rows: Totals[]): Series[] }) {
  const hosts = namesOf(useLiveHosts(useStore(route).query.host));
  const days = Array.from({ length: daysShown }, (_, at) => midnight(at + 1 - daysShown));
  const ask = (host: string) => read("stoker_stats", { host, by: ["day", "project"], since: days[0] }, stats);
  const { data } = usePoll(hosts, () => readEach(hosts, ask), 10);
  const rows = [...(data?.values() ?? [])].flatMap((report) => report?.rows ?? []);
  const series = seriesOf(rows).filter((one) => rows.some((row) => one.amountIn(row)));
  if (series.length === 0) return null;
  const total = (one: Series, day: number) =>
    sum(rows.filter((row) => startOf(row.day) === day).map(one.amountIn));
  return (
    <section className="panel">
      <h2>{title}</h2>
      <Plot<"bar", number>
        label={title}
        height={170}
        configure={() => ({
          type: "bar",
          data: {
            labels: days.map(date),
            datasets: series.map((one) => ({
              label: one.label,
              data: days.map((day) => Math.round(total(one, day) ?? 0)),
              backgroundColor: colour(one.variable),
            })),
          },
          options: {
            interaction: { mode: "index", intersect: false },
            scales: {
              x: { stacked: true, grid: { display: false }, ticks: { maxRotation: 0, autoSkipPadding: 12 } },
              y: { stacked: true, ticks: { precision: 0, maxTicksLimit: 4 } },
            },
            plugins: { legend: { display: true } },
          },
        })}
      />
    </section>
  );
}
