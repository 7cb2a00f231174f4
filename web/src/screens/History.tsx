import React from "react";
import { type EndedTask, endedTask } from "../api/history";
import type { Hosted } from "../api/pages";
import type { Host } from "../api/status";
import { DayChart, type Series } from "../charts/DayChart";
import { EndedTaskDialog } from "../dialogs/EndedTaskDialog";
import { Buttons } from "../parts/Buttons";
import { Empty } from "../parts/Empty";
import { Filter, Filters } from "../parts/Filters";
import type { Options } from "../parts/Form";
import { Badge, TwoLines } from "../parts/Marks";
import { PagedList } from "../parts/PagedList";
import type { Column } from "../parts/Table";
import { useFleet } from "../state/fleet";
import { linkTo, type Query, route } from "../state/route";
import { useStore } from "../state/store";
import { cardName } from "../words/hosts";
import { bytes, energy } from "../words/quantities";
import { model } from "../words/sentences";
import { outcomeState } from "../words/states";
import { hour, moment, span } from "../words/times";

const source = { operation: "stoker_history", element: "tasks", row: endedTask };

const outcomes: Options = [
  ["", "Any outcome"],
  ...["done", "failed", "aborted"].map((key): Options[number] => [key, outcomeState(key).word]),
];
const periods: Options = [
  ["", "Any time"],
  ["24", "Last 24 hours"],
  ["168", "Last 7 days"],
  ["720", "Last 30 days"],
];
const series: Series[] = [
  { label: "Done", variable: "series-0", amountIn: (row) => row.done },
  { label: "Failed", variable: "bad", amountIn: (row) => row.failed },
];

/** As the overview calls it, while the host has it. */
function cardOf(row: Hosted<EndedTask>, hosts: Host[]): string {
  const host = hosts.find(({ name }) => name === row.host);
  const card = host?.status?.cards.find(({ id }) => id === row.cards[0]);
  return host && card ? cardName(host, card) : model(row.card_name);
}

const columnsFor = (hosts: Host[]): Column<Hosted<EndedTask>>[] => [
  {
    title: "Task",
    kind: "main",
    sort: "name",
    cell: (row) => <TwoLines below={row.app}>{row.name}</TwoLines>,
  },
  { title: "Project", sort: "project", cell: (row) => <TwoLines below={row.batch}>{row.project}</TwoLines> },
  { title: "Host", cell: (row) => <TwoLines below={cardOf(row, hosts)}>{row.host}</TwoLines> },
  { title: "Outcome", sort: "-outcome", cell: (row) => <Badge {...outcomeState(row.outcome)} /> },
  { title: "Ended", kind: "number", sort: "-ended", cell: (row) => moment(row.ended) },
  { title: "Run time", kind: "number", sort: "-run_seconds", cell: (row) => span(row.run_seconds) },
  {
    title: "Memory",
    kind: "number",
    sort: "-peak_memory_bytes",
    cell: (row) => bytes(row.peak_memory_bytes),
  },
  {
    title: "Energy",
    kind: "number",
    sort: "-energy_joules",
    cell: (row) => energy(row.energy_joules, row.energy_estimated),
  },
  {
    title: "Actions",
    kind: "buttons",
    cell: (row) => {
      const label = row.outcome === "done" ? "Details" : undefined;
      return <Buttons why={{ about: row.name, label, dialog: <EndedTaskDialog task={row} /> }} />;
    },
  },
];

/** The filters that only a link from another screen sets. */
function Narrowing({ query: { batch, card, since, until } }: { query: Query }) {
  if (!batch && !card && !since) return null;
  return (
    <p className="note">
      These are only the tasks{batch && ` of the batch ${batch}`}
      {card && " of one card"}
      {since && until && ` that ended from ${moment(Number(since), true)} to ${moment(Number(until), true)}`}.{" "}
      <a href={linkTo("history")}>Show all.</a>
    </p>
  );
}

export function History() {
  const { query } = useStore(route);
  const { outcome, batch, card, until, hours } = query;
  const { now, hosts } = useFleet();
  const since = hours ? now - hour * Number(hours) : query.since;
  return (
    <>
      <h1>History</h1>
      <DayChart title="Tasks a day" seriesOf={() => series} />
      <section className="panel">
        <Filters what="ended tasks">
          <Filter name="outcome" label="Outcome" options={outcomes} />
          <Filter name="hours" label="Period" options={periods} />
        </Filters>
        <Narrowing query={query} />
        <PagedList
          label="Ended tasks"
          source={source}
          filters={{ outcome, batch, card, since, until }}
          seconds={5}
          sort="-ended"
          columns={columnsFor(hosts)}
          keyOf={(row) => row.id}
          empty={
            <Empty title="No task has ended yet">
              Each appears here as it ends. <a href="#/tasks">See those under way.</a>
            </Empty>
          }
        />
      </section>
    </>
  );
}
