import React from "react";
import type { Hosted } from "../api/pages";
import { type Transfer, transfer } from "../api/work";
import { TransferDialog } from "../dialogs/TransferDialog";
import { retryTransfer } from "../orders/projects";
import { Buttons } from "../parts/Buttons";
import { Empty } from "../parts/Empty";
import { Filters } from "../parts/Filters";
import { Badge, Progress, TwoLines } from "../parts/Marks";
import { PagedList } from "../parts/PagedList";
import type { Column } from "../parts/Table";
import { projectOf, useFleet } from "../state/fleet";
import { bytes } from "../words/quantities";
import { transferState } from "../words/states";
import { span } from "../words/times";

const source = { operation: "transfers", element: "transfers", row: transfer, states: transferState };

function TransferButtons({ row }: { row: Hosted<Transfer> }) {
  const project = projectOf(useFleet().hosts, row);
  const orders = project && row.state === "retrying" ? [retryTransfer(row.host, project, row.name)] : [];
  return <Buttons why={{ about: row.name, dialog: <TransferDialog transfer={row} /> }} orders={orders} />;
}

function speedOf({ bytes_per_second }: Transfer): string {
  return bytes_per_second === undefined ? "–" : `${bytes(bytes_per_second)}/s`;
}

const columns: Column<Hosted<Transfer>>[] = [
  {
    title: "File",
    kind: "main",
    sort: "name",
    cell: (row) => <TwoLines below={row.direction === "up" ? "Upload" : "Download"}>{row.name}</TwoLines>,
  },
  { title: "Project", sort: "project", cell: (row) => row.project },
  { title: "Host", cell: (row) => row.host },
  { title: "Status", sort: "rank", cell: (row) => <Badge {...transferState(row.state)} /> },
  {
    title: "Progress",
    cell: (row) => (
      <Progress fraction={row.size_bytes ? (row.moved_bytes ?? 0) / row.size_bytes : 0} label={row.name} />
    ),
  },
  { title: "Size", kind: "number", sort: "-size_bytes", cell: (row) => bytes(row.size_bytes) },
  { title: "Speed", kind: "number", sort: "-bytes_per_second", cell: speedOf },
  { title: "Next try", kind: "number", sort: "wait_seconds", cell: (row) => span(row.wait_seconds) },
  { title: "Actions", kind: "buttons", cell: (row) => <TransferButtons row={row} /> },
];

export function Transfers() {
  return (
    <>
      <h1>Transfers</h1>
      <section className="panel">
        <Filters what="transfers" />
        <PagedList
          label="Transfers"
          source={source}
          sort="rank"
          columns={columns}
          keyOf={(row) => `${row.project} ${row.direction} ${row.name}`}
          empty={
            <Empty title="No file is on its way">
              There is nothing to do. Downloads and uploads appear here while they last, or if they get stuck.
            </Empty>
          }
        />
      </section>
    </>
  );
}
