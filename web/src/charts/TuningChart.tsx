// The work that a card does, by how many tasks share it.
import React from "react";
import type { Study, Trial } from "../api/work";
import { colour } from "./colours";
import { Plot } from "./Plot";

export function isChosen(study: Study, trial: Trial): boolean {
  return trial.at_once === study.chosen.at_once && trial.mps_percent === study.chosen.mps_percent;
}

export function TuningChart({ study }: { study: Study }) {
  const measured = study.trials
    .filter((trial) => trial.speed !== undefined)
    .sort((a, b) => a.at_once - b.at_once);
  const curve = (label: string, variable: string, trials: Trial[]) => ({
    label,
    data: trials.map((trial) => ({ x: trial.at_once, y: trial.speed ?? 0 })),
    borderColor: colour(variable),
    backgroundColor: colour(variable),
    borderWidth: 2,
    pointRadius: trials.map((trial) => (isChosen(study, trial) ? 7 : 3)),
  });
  const curves = () => [
    curve(
      "Without MPS",
      "series-0",
      measured.filter((trial) => trial.mps_percent === 0),
    ),
    curve(
      "Under MPS",
      "series-2",
      measured.filter((trial) => trial.mps_percent > 0),
    ),
  ];
  return (
    <Plot<"line", { x: number; y: number }>
      label={`The tuning curve of ${study.app}`}
      height={230}
      configure={() => ({
        type: "line",
        data: { datasets: curves().filter(({ data }) => data.length > 0) },
        options: {
          interaction: { mode: "nearest", intersect: false },
          scales: {
            x: {
              type: "linear",
              offset: true,
              ticks: { precision: 0 },
              title: { display: true, text: "Tasks at once" },
            },
            y: {
              beginAtZero: true,
              grace: "10%",
              ticks: { maxTicksLimit: 6 },
              title: { display: true, text: "Work done" },
            },
          },
          plugins: {
            legend: { display: measured.some((trial) => trial.mps_percent > 0) },
            tooltip: {
              callbacks: {
                title: ([item]) => `${item?.parsed.x} at once`,
                label: (item) => `${item.parsed.y.toFixed(2)} times one at a time`,
              },
            },
          },
        },
      })}
    />
  );
}
