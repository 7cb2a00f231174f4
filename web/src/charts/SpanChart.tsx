// What held a card, and when nothing did.
import React from "react";
import type { Span } from "../api/history";
import { countOf, percent } from "../words/quantities";
import { sentence } from "../words/sentences";
import { clock, moment, span as spanOfTime } from "../words/times";
import { colour, projectVariable } from "./colours";
import { Plot } from "./Plot";
import { fixWidth, type Range, timeAxis } from "./timeAxis";

const lineLength = 44;

function story(span: Span): string[] {
  const reason = sentence(span.reason).match(new RegExp(`\\S.{0,${lineLength}}(?=\\s|$)|\\S+`, "g")) ?? [];
  if (!span.busy) return reason;
  return [
    `${span.project}: ${span.task || span.app}`,
    `${countOf(span.tasks, "task")} ended${span.failed > 0 ? `, of which ${span.failed} failed` : ""}`,
    ...(span.at_once > 1 ? [`Up to ${span.at_once} at once`] : []),
    ...(span.busy_share < 0.99 ? [`Busy for ${percent(span.busy_share)} of this time`, ...reason] : []),
  ];
}

/** A merged span's gaps get one bar, as long as all of them. The lane of failures is there only if any are. */
function barsOf(span: Span) {
  const { from, to, busy, busy_share, reason, failed } = span;
  const bar = (lane: string, variable: string, start = from) => ({ span, lane, variable, x: [start, to] });
  if (!busy) return [bar("Idle", "gap")];
  return [
    bar("Tasks", projectVariable(span.project)),
    ...(reason ? [bar("Idle", "gap", from + busy_share * (to - from))] : []),
    ...(failed > 0 ? [bar("Failed", "bad")] : []),
  ];
}

interface SpanChartProps {
  spans: Span[];
  range: Range;
  labelled: boolean;
  onChoose(span: Span): void;
}

export function SpanChart({ spans, range, labelled, onChoose }: SpanChartProps) {
  const bars = spans.flatMap(barsOf);
  const lanes = ["Tasks", "Idle", ...(spans.some((span) => span.failed > 0) ? ["Failed"] : [])];
  const about = (index: number | undefined, tell: (span: Span) => string | string[]) => {
    const span = bars[index ?? -1]?.span;
    return span ? tell(span) : "";
  };
  return (
    <Plot<"bar", { x: number[]; y: string }>
      label="The card's tasks and idle times"
      height={36 * lanes.length + (labelled ? 46 : 20)}
      configure={() => ({
        type: "bar",
        data: {
          labels: lanes,
          datasets: [
            {
              data: bars.map(({ x, lane }) => ({ x, y: lane })),
              backgroundColor: bars.map(({ variable }) => colour(variable)),
              // A hairline parts one task from the next, where there is room for it.
              borderColor: colour("panel"),
              borderWidth: { right: spans.length < 150 ? 1 : 0, left: 0, top: 0, bottom: 0 },
              borderSkipped: false,
              minBarLength: 3,
              barPercentage: 0.9,
            },
          ],
        },
        options: {
          indexAxis: "y",
          scales: { x: timeAxis(range, labelled), y: { afterFit: fixWidth, grid: { display: false } } },
          onClick: (_, [hit]) => {
            const span = bars[hit?.index ?? -1]?.span;
            if (span && span.tasks > 0) onChoose(span);
          },
          plugins: {
            tooltip: {
              displayColors: false,
              callbacks: {
                title: ([item]) =>
                  about(
                    item?.dataIndex,
                    ({ from, to }) => `${moment(from)} to ${clock(to)} (${spanOfTime(to - from)})`,
                  ),
                label: (item) => about(item.dataIndex, story),
              },
            },
          },
        },
      })}
    />
  );
}
