// The axes that let a card's charts line up, one above the other.
import type { Scale } from "chart.js";
import { clock, date, day, hour, minute } from "../words/times";

export interface Range {
  since: number;
  until: number;
}

const steps = [
  10,
  30,
  minute,
  2 * minute,
  5 * minute,
  15 * minute,
  30 * minute,
  hour,
  3 * hour,
  6 * hour,
  12 * hour,
  day,
  2 * day,
];
const pixelsPerTick = 70;
const valueAxisWidth = 56;

/** Ticks fall on round times of the local day. */
function roundTimes({ since, until }: Range, width: number): { value: number }[] {
  const step = steps.find((one) => (until - since) / one <= width / pixelsPerTick) ?? 7 * day;
  const shift = -minute * new Date(1000 * until).getTimezoneOffset();
  const ticks = [];
  for (let value = Math.ceil((since + shift) / step) * step - shift; value <= until; value += step)
    ticks.push({ value });
  return ticks;
}

function tickLabel(time: number, { since, until }: Range): string {
  return clock(time) === "00:00" || until - since > 3 * day
    ? date(time)
    : clock(time, until - since < 15 * minute && time % minute !== 0);
}

export function timeAxis(range: Range, labelled: boolean) {
  return {
    type: "linear" as const,
    min: range.since,
    max: range.until,
    afterBuildTicks: (axis: Scale) => {
      axis.ticks = roundTimes(range, axis.chart.width - valueAxisWidth);
    },
    afterFit: (axis: Scale) => {
      axis.paddingLeft = 0;
      axis.paddingRight = 24;
    },
    grid: { drawTicks: labelled },
    ticks: {
      display: labelled,
      maxRotation: 0,
      callback: (time: string | number) => tickLabel(Number(time), range),
    },
  };
}

export function fixWidth(axis: Scale) {
  axis.width = valueAxisWidth;
}
