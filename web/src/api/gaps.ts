// The time of a timeline in which no work was done.
import type { CardTimeline, Span } from "./history";

export interface Gap {
  from: number;
  seconds: number;
  reason: string;
}

const shortestHole = 5;
const shortestGap = 1;

export const lengthOf = (gaps: Gap[]) => gaps.reduce((total, gap) => total + gap.seconds, 0);

/** `since`, or later if the history of these cards is younger. */
export function startOf(cards: CardTimeline[], since: number): number {
  return Math.max(since, Math.min(...cards.map((card) => card.oldest ?? card.spans[0]?.from ?? since)));
}

/** The times of which none of these cards has a span. */
export function holesIn(cards: CardTimeline[], since: number): Gap[] {
  const holes: Gap[] = [];
  let reached = startOf(cards, since);
  for (const { from, to } of cards.flatMap((card) => card.spans).sort((a, b) => a.from - b.from)) {
    if (from - reached >= shortestHole) {
      const reason = "Stoker was not running, or did not have the card";
      holes.push({ from: reached, seconds: from - reached, reason });
    }
    reached = Math.max(reached, to);
  }
  return holes;
}

/** Short tasks and the gaps between them come merged into one span, of which a part is idle. */
export function idleGapsIn(spans: Span[]): Gap[] {
  return spans
    .filter(({ from, to, busy, busy_share }) => !busy || (to - from) * (1 - busy_share) >= shortestGap)
    .map(({ from, to, busy_share, reason }) => ({
      from,
      seconds: (to - from) * (1 - busy_share),
      reason: reason || "one task was handing over to the next",
    }));
}

/** The one that accounts for the most time. */
export function mainReason(gaps: Gap[]): string {
  const totals = new Map<string, number>();
  for (const { reason, seconds } of gaps) totals.set(reason, (totals.get(reason) ?? 0) + seconds);
  return [...totals].sort(([, a], [, b]) => b - a)[0]?.[0].replace(/^idle, because /i, "") ?? "";
}

/** Of all the time. The daemon's own figure leaves out the holes. */
export function busyShare(card: CardTimeline, since: number, until: number): number | undefined {
  const start = startOf([card], since);
  const last = card.spans[card.spans.length - 1];
  if (card.busy_share === undefined || !last) return undefined;
  const watched = last.to - start - lengthOf(holesIn([card], since));
  // The daemon answers a moment after its last span, which must not make 99% of 100%.
  return (card.busy_share * watched) / ((until - last.to < shortestHole ? last.to : until) - start);
}
