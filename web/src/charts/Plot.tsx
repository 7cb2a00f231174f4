// A Chart.js chart that follows its data and the page's look.
import {
  BarController,
  BarElement,
  CategoryScale,
  Chart,
  type ChartConfiguration,
  Filler,
  Legend,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
  Tooltip,
} from "chart.js";
import React, { useEffect, useRef } from "react";
import { useStore } from "../state/store";
import { theme } from "../state/theme";
import { colour } from "./colours";

Chart.register(
  BarController,
  BarElement,
  CategoryScale,
  LinearScale,
  LineController,
  LineElement,
  PointElement,
);
Chart.register(Filler, Legend, Tooltip);
Chart.defaults.animation = false;
Chart.defaults.maintainAspectRatio = false;
Chart.defaults.plugins.legend.display = false;
Chart.defaults.plugins.legend.position = "bottom";
Chart.defaults.plugins.legend.labels.boxWidth = 12;

interface PlotProps<Kind extends "bar" | "line", Point> {
  /** What it shows, for those who cannot see it. */
  label: string;
  height: number;
  /** Is called again when the look changes, for its colours. */
  configure(): ChartConfiguration<Kind, Point[], string>;
}

export function Plot<Kind extends "bar" | "line", Point>({
  label,
  height,
  configure,
}: PlotProps<Kind, Point>) {
  const canvas = useRef<HTMLCanvasElement>(null);
  const chart = useRef<Chart<Kind, Point[], string>>();
  const look = useStore(theme);
  // biome-ignore lint/correctness/useExhaustiveDependencies: a chart keeps the default colours that it began with.
  useEffect(
    () => () => {
      chart.current?.destroy();
      chart.current = undefined;
    },
    [look],
  );
  useEffect(() => {
    Chart.defaults.color = colour("faint");
    Chart.defaults.borderColor = colour("line");
    Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
    const configuration = configure();
    if (chart.current) {
      Object.assign(chart.current, { data: configuration.data, options: configuration.options });
      chart.current.update();
    } else if (canvas.current) {
      chart.current = new Chart(canvas.current, configuration);
    }
  });
  return (
    <div className="plot" style={{ height }}>
      <canvas ref={canvas} role="img" aria-label={label} />
    </div>
  );
}
