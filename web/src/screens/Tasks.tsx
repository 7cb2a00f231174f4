import React from "react";
import type { Hosted } from "../api/pages";
import { type Host, type Task, task } from "../api/status";
import { endedStates, TaskDialog } from "../dialogs/TaskDialog";
import { hasServer } from "../orders/projects";
import { abort, resume, suspend } from "../orders/steering";
import { taskTarget } from "../orders/targets";
import { Buttons } from "../parts/Buttons";
import { Empty } from "../parts/Empty";
import { Filter, Filters } from "../parts/Filters";
import { Badge, TaskProgress, TwoLines } from "../parts/Marks";
import { PagedList } from "../parts/PagedList";
import type { Column } from "../parts/Table";
import { projectOf, useFleet } from "../state/fleet";
import { route } from "../state/route";
import { useStore } from "../state/store";
import { cardName } from "../words/hosts";
import { taskState } from "../words/states";
import { moment, span } from "../words/times";

const source = { operation: "tasks", element: "tasks", row: task, states: taskState };

const groups = new Map([
  ["Active", ["running", "draining", "standby", "halted", "parking", "parked", "restoring", "stopping"]],
  ["Ready to start", ["waiting"]],
  ["Downloading", ["downloading"]],
  ["Suspended", ["paused"]],
  ["Uploading", ["uploading"]],
  ["Ready to report", ["done", "failed", "aborted"]],
]);

function ordersFor(row: Hosted<Task>, hosts: Host[]) {
  if (endedStates.has(row.state)) return [];
  const project = projectOf(hosts, row);
  const target = taskTarget(row.host, project?.url ?? row.project, row.name);
  const stopped = ["paused", "draining"].includes(row.state);
  // A task that was parked or halted by its own suspension has the state of any other such task.
  const unsure = ["parked", "halted"].includes(row.state);
  return [
    stopped ? resume(target) : suspend(target),
    ...(unsure ? [resume(target)] : []),
    abort(target, !project || hasServer(project)),
  ];
}

function columnsFor(hosts: Host[]): Column<Hosted<Task>>[] {
  const hostOf = (row: Hosted<Task>) => hosts.find(({ name }) => name === row.host);
  // A long list is renewed less often than the status, which has the tasks that run.
  const live = (row: Hosted<Task>) => {
    const running = hostOf(row)?.status?.tasks.find(
      ({ name, project }) => name === row.name && project === row.project,
    );
    return running ? { ...running, host: row.host } : row;
  };
  const cardsOf = (row: Hosted<Task>) => {
    const host = hostOf(row);
    const held = host?.status?.cards.filter(({ id }) => live(row).cards.includes(id)) ?? [];
    return host && held.map((card) => cardName(host, card)).join(", ");
  };
  return [
    {
      title: "Task",
      kind: "main",
      sort: "name",
      cell: (row) => <TwoLines below={row.app}>{row.name}</TwoLines>,
    },
    { title: "Project", sort: "project", cell: (row) => row.project },
    { title: "Host", cell: (row) => <TwoLines below={cardsOf(row)}>{row.host}</TwoLines> },
    { title: "Status", sort: "rank", cell: (row) => <Badge {...taskState(live(row).state)} /> },
    {
      title: "Progress",
      sort: "-fraction_done",
      cell: (row) => <TaskProgress task={live(row)} />,
    },
    {
      title: "Elapsed",
      kind: "number",
      sort: "-run_seconds",
      cell: (row) => span(live(row).run_seconds || undefined),
    },
    { title: "Remaining", kind: "number", sort: "seconds_left", cell: (row) => span(live(row).seconds_left) },
    { title: "Deadline", kind: "number", sort: "deadline", cell: (row) => moment(row.deadline) },
    {
      title: "Actions",
      kind: "buttons",
      cell: (row) => (
        <Buttons
          why={{ about: row.name, dialog: <TaskDialog task={row} /> }}
          orders={ordersFor(live(row), hosts)}
        />
      ),
    },
  ];
}

export function Tasks() {
  const { query } = useStore(route);
  const { hosts } = useFleet();
  return (
    <>
      <h1>Tasks</h1>
      <section className="panel">
        <Filters what="tasks">
          <Filter
            name="status"
            label="Status"
            options={["", ...groups.keys()].map((group) => [group, group || "Any status"])}
          />
        </Filters>
        <PagedList
          label="Tasks"
          source={source}
          filters={{ only_state: groups.get(query.status ?? "") }}
          sort="rank"
          columns={columnsFor(hosts)}
          keyOf={(row) => `${row.project} ${row.name}`}
          empty={
            <Empty title="No host has a task">
              <a href="#/projects">Attach a project</a>, or ask there why one sends none.{" "}
              <code>stoker submit</code> hands a host work of your own.
            </Empty>
          }
        />
      </section>
    </>
  );
}
