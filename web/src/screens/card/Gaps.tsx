// The times for which a card did nothing, each with its reason.
import React from "react";
import { type Gap, holesIn, idleGapsIn, lengthOf, mainReason } from "../../api/gaps";
import type { CardTimeline } from "../../api/history";
import { Prose } from "../../parts/Prose";
import { type Column, Table } from "../../parts/Table";
import { sentence } from "../../words/sentences";
import { moment, span } from "../../words/times";

const mostGapsShown = 10;

const columns: Column<Gap>[] = [
  { title: "From", kind: "time", cell: (gap) => moment(gap.from, true) },
  { title: "For", kind: "time", cell: (gap) => span(gap.seconds) },
  { title: "Why", kind: "text", cell: (gap) => <Prose text={sentence(gap.reason)} /> },
];

export function Gaps({ past, since }: { past: CardTimeline; since: number }) {
  const gaps = [...idleGapsIn(past.spans), ...holesIn([past], since)].sort((a, b) => b.seconds - a.seconds);
  const shown = gaps.slice(0, mostGapsShown).sort((a, b) => b.from - a.from);
  return (
    <section className="panel">
      <h2>Gaps, and why</h2>
      {gaps.length === 0 && <p className="faint">The card was never idle in this time.</p>}
      {gaps.length > 1 && (
        <p>
          It did nothing for <strong>{span(lengthOf(gaps))}</strong> in all.{" "}
          <Prose text={sentence(`the main reason: ${mainReason(gaps)}`)} />
        </p>
      )}
      {gaps.length > shown.length && (
        <p className="faint">These are the longest. Short gaps that lie close together count as one.</p>
      )}
      {gaps.length > 0 && (
        <Table label="Gaps" columns={columns} rows={shown} keyOf={(gap) => `${gap.from}`} />
      )}
    </section>
  );
}
