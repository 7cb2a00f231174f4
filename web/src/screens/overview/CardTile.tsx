// One card on the overview.
import React from "react";
import { busyShare, startOf } from "../../api/gaps";
import type { CardTimeline, Span } from "../../api/history";
import type { Card } from "../../api/status";
import { projectVariable } from "../../charts/colours";
import { CardButtons, CardGauges, CardWork } from "../../parts/CardParts";
import { Badge } from "../../parts/Marks";
import type { LiveHost } from "../../state/fleet";
import { linkTo } from "../../state/route";
import { cardName } from "../../words/hosts";
import { percent } from "../../words/quantities";
import { cardState } from "../../words/states";
import { day, moment } from "../../words/times";
import type { LastDay } from "./lastDay";

/** The last day at a glance, or as much of it as is known. The card's own screen has the chart. */
function Strip({ past, until }: { past: CardTimeline; until: number }) {
  const since = startOf([past], until - day);
  if (since >= until) return null;
  const box = ({ from, to }: Span) => ({ x: from - since, width: to - from, height: 1 });
  return (
    <div className="strip">
      <svg viewBox={`0 0 ${until - since} 1`} preserveAspectRatio="none" aria-hidden="true">
        {past.spans.map((span) => (
          <g key={span.from}>
            <rect {...box(span)} fill="var(--gap)" />
            <rect
              {...box(span)}
              y={1 - span.busy_share}
              fill={`var(--${span.busy ? projectVariable(span.project) : "gap"})`}
            />
          </g>
        ))}
      </svg>
      <small>
        <span>{moment(since)}</span> <span>{percent(busyShare(past, since, until))} busy</span>{" "}
        <span>now</span>
      </small>
    </div>
  );
}

export function CardTile({ host, card, past }: { host: LiveHost; card: Card; past?: LastDay }) {
  const state = cardState(card);
  const timeline = past?.cards.find(({ id }) => id === card.id);
  return (
    <article className={`tile ${state.tone}`} aria-label={cardName(host, card)}>
      <header>
        <h4>
          <a href={linkTo("card", { host: host.name, id: card.id })}>{cardName(host, card)}</a>
        </h4>
        <Badge {...state} />
      </header>
      <CardGauges card={card} />
      <CardWork host={host} card={card} most={2} />
      <footer>
        {past && timeline && <Strip past={timeline} until={past.until} />}
        <CardButtons host={host} card={card} />
      </footer>
    </article>
  );
}
