import React from "react";
import type { Totals } from "../api/history";
import { compareRows, type Hosted, readEach } from "../api/pages";
import { read } from "../api/request";
import type { Project } from "../api/status";
import { statistics } from "../api/work";
import { projectVariable } from "../charts/colours";
import { DayChart, type Series } from "../charts/DayChart";
import { AttachDialog } from "../dialogs/JoinDialogs";
import { ProjectDialog } from "../dialogs/ProjectDialog";
import { projectOrders } from "../orders/projects";
import { Buttons } from "../parts/Buttons";
import { DialogButton } from "../parts/Dialog";
import { Empty } from "../parts/Empty";
import { Filters } from "../parts/Filters";
import { Badge, TwoLines } from "../parts/Marks";
import { NoRows, useHostColumns } from "../parts/PagedList";
import { type Column, Table } from "../parts/Table";
import { namesOf, useLiveHosts } from "../state/fleet";
import { useOrder } from "../state/list";
import { usePoll } from "../state/poll";
import { route } from "../state/route";
import { useStore } from "../state/store";
import { whole } from "../words/quantities";
import { projectState, taskCounts } from "../words/states";
import { Managers } from "./Managers";

type Row = Hosted<Project> & { state: string; average?: number };

const columns: Column<Row>[] = [
  {
    title: "Project",
    kind: "main",
    sort: "name",
    cell: (row) => <TwoLines below={row.message || taskCounts(row)}>{row.name}</TwoLines>,
  },
  { title: "Host", sort: "host", cell: (row) => row.host },
  { title: "Status", sort: "-state", cell: (row) => <Badge {...projectState(row)} /> },
  { title: "Share", kind: "number", sort: "-resource_share", cell: (row) => whole(row.resource_share) },
  { title: "Your credit", kind: "number", sort: "-user_credit", cell: (row) => whole(row.user_credit) },
  { title: "Host's credit", kind: "number", sort: "-host_credit", cell: (row) => whole(row.host_credit) },
  { title: "Recent average", kind: "number", sort: "-average", cell: (row) => whole(row.average) },
  {
    title: "Actions",
    kind: "buttons",
    cell: (row) => (
      <Buttons
        why={{ about: `${row.name} on ${row.host}`, dialog: <ProjectDialog host={row.host} project={row} /> }}
        orders={projectOrders(row.host, row)}
      />
    ),
  },
];

function creditSeries(rows: Totals[]): Series[] {
  return [...new Set(rows.map((row) => row.project))].map((project) => ({
    label: project,
    variable: projectVariable(project),
    amountIn: (row) => (row.project === project ? row.credit : undefined),
  }));
}

function useRows(): Row[] {
  const { query } = useStore(route);
  const hosts = useLiveHosts(query.host);
  const names = namesOf(hosts);
  const credit = usePoll(
    names,
    () => readEach(names, (host) => read("get_statistics", { host }, statistics)),
    30,
  );
  const averageOf = (host: string, url: string) => {
    const days = credit.data
      ?.get(host)
      ?.project_statistics.find((one) => one.master_url === url)?.daily_statistics;
    return days?.[days.length - 1]?.host_expavg_credit;
  };
  const search = query.search?.trim().toLowerCase() ?? "";
  return hosts
    .flatMap(({ name: host, status }) =>
      status.projects.map((project) => ({
        ...project,
        host,
        state: projectState(project).word,
        average: averageOf(host, project.url),
      })),
    )
    .filter((row) => [row.name, row.url, row.state, row.message].join("\n").toLowerCase().includes(search));
}

export function Projects() {
  const order = useOrder("name");
  const rows = useRows().sort((a, b) => compareRows(a, b, order));
  const shown = useHostColumns(columns);
  const none = (
    <Empty title="No project is attached">
      Make an account on a BOINC project's web site, and then choose “Attach a project” above.
    </Empty>
  );
  return (
    <>
      <div className="title">
        <h1>Projects</h1>
        <DialogButton className="primary" dialog={<AttachDialog />}>
          Attach a project
        </DialogButton>
      </div>
      <section className="panel">
        <Filters what="projects" />
        {rows.length > 0 ? (
          <Table
            label="Projects"
            columns={shown}
            rows={rows}
            order={order}
            keyOf={(row) => `${row.host} ${row.url}`}
          />
        ) : (
          <NoRows otherwise={none} />
        )}
      </section>
      <DayChart title="Credit a day" seriesOf={creditSeries} />
      <Managers />
    </>
  );
}
