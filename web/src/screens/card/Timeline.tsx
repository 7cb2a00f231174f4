// A card's tasks and gaps, above its temperature and its power.
import React from "react";
import { busyShare, startOf } from "../../api/gaps";
import { type CardTimeline, type Span, timeline } from "../../api/history";
import { read } from "../../api/request";
import { projectVariable } from "../../charts/colours";
import { type Gauge, ReadingChart } from "../../charts/ReadingChart";
import { SpanChart } from "../../charts/SpanChart";
import type { Range } from "../../charts/timeAxis";
import { Empty, Failure, Loading } from "../../parts/Empty";
import { Filter } from "../../parts/Filters";
import type { Options } from "../../parts/Form";
import { useFleet } from "../../state/fleet";
import { usePoll } from "../../state/poll";
import { linkTo, route } from "../../state/route";
import { useStore } from "../../state/store";
import { degrees, energy, percent, watts } from "../../words/quantities";
import { hour, moment } from "../../words/times";
import { Gaps } from "./Gaps";

interface CardPlace {
  host: string;
  card: string;
}

const periods: Options = [
  ["1", "Last hour"],
  ["6", "Last 6 hours"],
  ["", "Last 24 hours"],
  ["168", "Last 7 days"],
  ["720", "Last 30 days"],
];

const gauges: Gauge[] = [
  { name: "Temperature", field: "temperature_celsius", format: degrees, variable: "heat", usual: [30, 90] },
  { name: "Power", field: "power_watts", format: watts, variable: "power", usual: [0, 100] },
];

function Key({ spans }: { spans: Span[] }) {
  const projects = new Set(spans.filter((span) => span.busy).map((span) => span.project));
  return (
    <ul className="key">
      {[...projects].map((project) => (
        <li key={project}>
          <i style={{ background: `var(--${projectVariable(project)})` }} /> {project}
        </li>
      ))}
    </ul>
  );
}

const Charts = React.memo(({ host, card, past, ...range }: CardPlace & Range & { past: CardTimeline }) => {
  const shown = gauges.filter(({ field }) => past.readings.some((reading) => reading[field] !== undefined));
  const showTasks = ({ from, to }: Span) => {
    location.hash = linkTo("history", { host, card, since: `${from}`, until: `${to + 1}` });
  };
  return (
    <>
      <Key spans={past.spans} />
      <SpanChart spans={past.spans} range={range} labelled={shown.length === 0} onChoose={showTasks} />
      {shown.map((gauge) => (
        <React.Fragment key={gauge.name}>
          <h3>{gauge.name}</h3>
          <ReadingChart gauge={gauge} readings={past.readings} range={range} />
        </React.Fragment>
      ))}
      {shown.length === 0 && (
        <p className="faint">There are no readings yet. A card with sensors gives one a minute.</p>
      )}
    </>
  );
});

export function Timeline({ host, card }: CardPlace) {
  const hours = Number(useStore(route).query.hours) || 24;
  const { now } = useFleet();
  const ask = () => read("stoker_timeline", { host, card, since: now - hours * hour }, timeline);
  const { data, error } = usePoll(hours, ask, hours > 24 ? 30 : 5);
  const past = data?.cards[0];
  const first = past?.spans[0];
  // A young history fills the width too.
  const since = startOf(data?.cards ?? [], data?.since ?? 0);
  return (
    <>
      <section className="panel" aria-label="Timeline">
        <div className="title">
          <h2>Timeline</h2>
          <div className="filters">
            <Filter name="hours" label="Period" options={periods} />
          </div>
        </div>
        <Failure error={error} />
        {!data && !error && <Loading />}
        {data && !first && (
          <Empty title="Nothing is known of this time">
            The daemon was not running. Try a longer period.
          </Empty>
        )}
        {data && past && first && (
          <>
            <p>
              Since {moment(since)} it was busy for{" "}
              <strong>{percent(busyShare(past, since, data.until))}</strong> of the time
              {past.energy_joules !== undefined && `, and used ${energy(past.energy_joules)}`}.{" "}
              <a href={linkTo("history", { host, card })}>See its ended tasks.</a>
            </p>
            <Charts host={host} card={card} past={past} since={since} until={data.until} />
          </>
        )}
      </section>
      {past && first && <Gaps past={past} since={since} />}
    </>
  );
}
