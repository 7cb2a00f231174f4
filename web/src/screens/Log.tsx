import React from "react";
import type { Hosted } from "../api/pages";
import { type Message, message } from "../api/status";
import { ProjectDialog } from "../dialogs/ProjectDialog";
import { WhyDialog } from "../dialogs/WhyDialog";
import { Buttons } from "../parts/Buttons";
import { Empty } from "../parts/Empty";
import { Filter, Filters } from "../parts/Filters";
import type { Options } from "../parts/Form";
import { Badge } from "../parts/Marks";
import { PagedList } from "../parts/PagedList";
import type { Column } from "../parts/Table";
import { projectOf, useFleet } from "../state/fleet";
import { linkTo, route } from "../state/route";
import { useStore } from "../state/store";
import { moment } from "../words/times";

const source = { operation: "messages", element: "messages", row: message };

const kinds: Options = [
  ["", "All messages"],
  ["1", "Notices only"],
];

/** Asks about the task whose name begins the message, or else about its project. */
function WhyButton({ row }: { row: Hosted<Message> }) {
  const { host } = row;
  const project = projectOf(useFleet().hosts, row);
  if (!project) return null;
  const task = /^(\S*[_#]\S*): /.exec(row.text)?.[1];
  const dialog = task ? (
    <WhyDialog title={`${task} on ${host}`} host={host} name={task}>
      <a href={linkTo("history", { host, search: task })}>Look for it in the history.</a>
    </WhyDialog>
  ) : (
    <ProjectDialog host={host} project={project} />
  );
  return <Buttons why={{ about: task ?? project.name, dialog }} />;
}

const columns: Column<Hosted<Message>>[] = [
  { title: "Time", kind: "time", sort: "-time", cell: (row) => moment(row.time, true) },
  { title: "Host", cell: (row) => row.host },
  { title: "Project", sort: "project", cell: (row) => row.project },
  {
    title: "Message",
    kind: "text",
    sort: "text",
    cell: (row) => (
      <>
        {row.notice && <Badge word="Notice" tone="warn" />} {row.text}
      </>
    ),
  },
  { title: "Actions", kind: "buttons", cell: (row) => <WhyButton row={row} /> },
];

export function Log() {
  return (
    <>
      <h1>Log</h1>
      <section className="panel log">
        <Filters what="messages">
          <Filter name="notices" label="Kind" options={kinds} />
        </Filters>
        <PagedList
          label="Messages"
          source={source}
          filters={{ only_notice: useStore(route).query.notices }}
          sort="-time"
          columns={columns}
          keyOf={(row) => row.number}
          empty={
            <Empty title="There are no messages">
              A host that is up always has some. <a href="#/">The overview says which are.</a>
            </Empty>
          }
        />
      </section>
    </>
  );
}
