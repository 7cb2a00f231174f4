// A card's temperature or power over time.
import React from "react";
import type { Reading } from "../api/history";
import { minute, moment } from "../words/times";
import { colour } from "./colours";
import { Plot } from "./Plot";
import { fixWidth, type Range, timeAxis } from "./timeAxis";

export interface Gauge {
  name: string;
  field: "temperature_celsius" | "power_watts";
  format(value: number): string;
  variable: string;
  /** The axis reaches at least from the first to the second. */
  usual: [number, number];
}

export function ReadingChart({
  gauge,
  readings,
  range,
}: {
  gauge: Gauge;
  readings: Reading[];
  range: Range;
}) {
  const points = readings.flatMap(({ time, [gauge.field]: y }) => (y === undefined ? [] : [{ x: time, y }]));
  // The line breaks where the daemon was not running.
  const longestStep = Math.max(5 * minute, (range.until - range.since) / 60);
  return (
    <Plot<"line", { x: number; y: number }>
      label={`The card's ${gauge.name.toLowerCase()}`}
      height={150}
      configure={() => ({
        type: "line",
        data: {
          datasets: [
            {
              data: points,
              borderColor: colour(gauge.variable),
              backgroundColor: `${colour(gauge.variable)}22`,
              borderWidth: 1.5,
              pointRadius: points.length < 20 ? 2.5 : 0,
              fill: "start",
              spanGaps: longestStep,
            },
          ],
        },
        options: {
          interaction: { mode: "nearest", axis: "x", intersect: false },
          scales: {
            x: timeAxis(range, true),
            y: {
              afterFit: fixWidth,
              suggestedMin: gauge.usual[0],
              suggestedMax: gauge.usual[1],
              ticks: { maxTicksLimit: 5, callback: (value) => gauge.format(Number(value)) },
            },
          },
          plugins: {
            tooltip: {
              displayColors: false,
              callbacks: {
                title: ([item]) => moment(item?.parsed.x),
                label: (item) => gauge.format(item.parsed.y),
              },
            },
          },
        },
      })}
    />
  );
}
