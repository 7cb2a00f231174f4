// The first screen: what needs a look, what the last day brought, and then every host.
import React, { useState } from "react";
import { busyShare } from "../../api/gaps";
import { Buttons } from "../../parts/Buttons";
import { Fact } from "../../parts/Marks";
import { Prose } from "../../parts/Prose";
import { isUp, namesOf, useFleet, useLiveHosts } from "../../state/fleet";
import { countOf, energy, percent, sum, watts, whole } from "../../words/quantities";
import { listed } from "../../words/sentences";
import { HostPanel } from "./HostPanel";
import { type Pasts, usePasts } from "./lastDay";
import { findTroubles, type Trouble } from "./troubles";

const mostTroublesShown = 5;

function Troubles({ troubles }: { troubles: Trouble[] }) {
  const [showAll, setShowAll] = useState(false);
  if (troubles.length === 0) return null;
  const shown = showAll ? troubles : troubles.slice(0, mostTroublesShown);
  return (
    <ul className="troubles" aria-label="Trouble">
      {shown.map(({ tone, title, text, link, order }) => (
        <li key={title} className={tone}>
          <p>
            <strong>{title}.</strong> <Prose text={text} />
          </p>
          {link && <a href={link.to}>{link.label}</a>}
          {order && <Buttons orders={[order]} />}
        </li>
      ))}
      {shown.length < troubles.length && (
        <li>
          <button type="button" className="link" onClick={() => setShowAll(true)}>
            Show {troubles.length - shown.length} more
          </button>
        </li>
      )}
    </ul>
  );
}

function Figures({ past = new Map() }: { past?: Pasts }) {
  const down = namesOf(useFleet().hosts.filter((host) => host.problem));
  const asked = [...past.keys()].filter((host) => !down.includes(host));
  const days = asked.flatMap((host) => past.get(host)?.lastDay ?? []);
  const missing = asked.filter((host) => !past.get(host)?.lastDay);
  const cards = days.flatMap((day) => day.cards);
  const shares = days.flatMap(({ cards, since, until }) =>
    cards.flatMap((card) => busyShare(card, since, until) ?? []),
  );
  const failed = sum(days.map((day) => day.failed));
  return (
    <section aria-labelledby="last-day">
      <h2 id="last-day" className="overline">
        The last 24 hours
      </h2>
      <dl className="figures">
        <Fact name="Tasks done">{whole(sum(days.map((day) => day.done)))}</Fact>
        <Fact name="Failed" tone={failed ? "bad" : undefined}>
          {whole(failed)}
        </Fact>
        <Fact name="Cards busy">{percent(sum(shares.map((share) => share / shares.length)))}</Fact>
        <Fact name="Cards' energy">{energy(sum(cards.map((card) => card.energy_joules)))}</Fact>
        <Fact name="Credit today">{whole(sum(days.map((day) => day.credit)))}</Fact>
      </dl>
      {down.length > 0 && (
        <p className="note warn">
          These figures lack {listed(down)}, which {down.length > 1 ? "are" : "is"} down.
        </p>
      )}
      {missing.length > 0 && (
        <p className="note warn">
          These figures lack {listed(missing)}. <a href="#/history">The history says why.</a>
        </p>
      )}
    </section>
  );
}

function Now() {
  const all = useFleet().hosts;
  const up = useLiveHosts();
  const cards = up.flatMap((host) => host.status.cards);
  const busy = cards.filter((card) => card.cause === "running").length;
  const running = up.flatMap((host) => host.status.tasks).filter((task) => task.state === "running").length;
  const power = sum(cards.map((card) => card.power_watts));
  const parts = [
    `${up.length} of ${countOf(all.length, "host")} up`,
    ...(cards.length > 0 ? [`${busy} of ${countOf(cards.length, "card")} busy`] : []),
    `${countOf(running, "task")} running`,
    ...(power === undefined ? [] : [watts(power)]),
  ];
  return <p className="faint">{parts.join(" · ")}</p>;
}

export function Overview() {
  const fleet = useFleet();
  const past = usePasts();
  const troubles = findTroubles(fleet, past);
  const allHeard = past && fleet.hosts.every(isUp);
  const calm = allHeard ? "All is well" : "Asking the hosts…";
  return (
    <>
      <div className="title">
        <h1>
          {troubles.length > 0 ? `${countOf(troubles.length, "thing needs", "things need")} a look` : calm}
        </h1>
        <Now />
      </div>
      <Troubles troubles={troubles} />
      <Figures past={past} />
      <h2 className="overline">Hosts</h2>
      <div className="hosts">
        {fleet.hosts.map((host) => (
          <HostPanel key={host.name} host={host} past={past?.get(host.name)?.lastDay} />
        ))}
      </div>
    </>
  );
}
