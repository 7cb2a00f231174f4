// One card: what it does now, what it did, and how it is best shared.
import React from "react";
import { CardButtons, CardGauges, CardWork } from "../../parts/CardParts";
import { Empty, Loading } from "../../parts/Empty";
import { Badge, Fact } from "../../parts/Marks";
import { isUp, useFleet } from "../../state/fleet";
import { route } from "../../state/route";
import { useStore } from "../../state/store";
import { cardName, downSince } from "../../words/hosts";
import { bytes } from "../../words/quantities";
import { cardState } from "../../words/states";
import { Timeline } from "./Timeline";
import { Tuning } from "./Tuning";

export function CardScreen() {
  const { query } = useStore(route);
  const fleet = useFleet();
  const host = fleet.hosts.find(({ name }) => name === query.host);
  const card = host?.status?.cards.find(({ id }) => id === query.id);
  if (host && !host.problem && !host.status) return <Loading />;
  if (!host || !isUp(host) || !card) {
    return (
      <Empty title={host?.problem ? `${host.name} is down` : "There is no such card"}>
        {host?.problem && downSince(host, fleet)} <a href="#/">Go to the overview.</a>
      </Empty>
    );
  }
  return (
    <React.Fragment key={`${host.name} ${card.id}`}>
      <div className="title">
        <h1>
          {cardName(host, card)} <span className="faint">in {host.name}</span> <Badge {...cardState(card)} />
        </h1>
        <CardButtons host={host} card={card} />
      </div>
      <section className="panel halves" aria-label="Now">
        <div>
          <CardGauges card={card}>
            <Fact name="Memory free">{bytes(card.free_memory_bytes)}</Fact>
          </CardGauges>
          <small>
            {[card.name, bytes(card.memory_bytes), card.pci, card.id].filter(Boolean).join(" · ")}
          </small>
        </div>
        <div>
          <CardWork host={host} card={card} most={3} />
        </div>
      </section>
      <Timeline host={host.name} card={card.id} />
      <Tuning host={host.name} model={card.name} />
    </React.Fragment>
  );
}
