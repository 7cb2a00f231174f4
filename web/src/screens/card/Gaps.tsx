// The times for which a card did nothing, each with its reason.
import React from "react";
import type { Span } from "../../api/history";
import { Prose } from "../../parts/Prose";
import { type Column, Table } from "../../parts/Table";
import { countOf } from "../../words/quantities";
import { sentence } from "../../words/sentences";
import { moment, span } from "../../words/times";

type Gap = Pick<Span, "from" | "to" | "reason">;

const mostGapsShown = 10;
const shortestHole = 5;

const columns: Column<Gap>[] = [
  { title: "From", kind: "time", cell: (gap) => moment(gap.from, true) },
  { title: "For", kind: "time", cell: (gap) => span(gap.to - gap.from) },
  { title: "Why", kind: "text", cell: (gap) => <Prose text={sentence(gap.reason)} /> },
];

function gapsIn(spans: Span[]): Gap[] {
  const holes = spans.flatMap(({ from }, at) => {
    const before = spans[at - 1]?.to ?? from;
    return from - before >= shortestHole
      ? [{ from: before, to: from, reason: "Stoker was not running" }]
      : [];
  });
  return [...spans.filter(({ busy }) => !busy), ...holes];
}

export function Gaps({ spans }: { spans: Span[] }) {
  const gaps = gapsIn(spans).sort((a, b) => b.to - b.from - (a.to - a.from));
  const shown = gaps.slice(0, mostGapsShown).sort((a, b) => b.from - a.from);
  return (
    <section className="panel">
      <h2>Gaps, and why</h2>
      {gaps.length === 0 && <p className="faint">The card was never idle in this time.</p>}
      {gaps.length > shown.length && (
        <p className="faint">These are the longest of {countOf(gaps.length, "gap")}.</p>
      )}
      {gaps.length > 0 && (
        <Table label="Gaps" columns={columns} rows={shown} keyOf={(gap) => `${gap.from}`} />
      )}
    </section>
  );
}
