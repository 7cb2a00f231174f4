import React from "react";
import type { Hosted } from "../api/pages";
import { type Batch, batch } from "../api/work";
import { BatchDialog } from "../dialogs/BatchDialog";
import { batchOrders } from "../orders/batches";
import { Buttons } from "../parts/Buttons";
import { Empty } from "../parts/Empty";
import { Filters } from "../parts/Filters";
import { Badge, Progress, TwoLines } from "../parts/Marks";
import { PagedList } from "../parts/PagedList";
import type { Column } from "../parts/Table";
import { whole } from "../words/quantities";
import { batchState } from "../words/states";
import { moment, span } from "../words/times";

const source = { operation: "batches", element: "batches", row: batch, states: batchState };

const columns: Column<Hosted<Batch>>[] = [
  {
    title: "Batch",
    kind: "main",
    sort: "name",
    cell: (row) => <TwoLines below={row.out}>{row.name}</TwoLines>,
  },
  { title: "Host", cell: (row) => row.host },
  { title: "Status", sort: "rank", cell: (row) => <Badge {...batchState(row.state)} /> },
  {
    title: "Progress",
    cell: (row) => <Progress fraction={row.done / Math.max(row.total, 1)} label={row.name} />,
  },
  {
    title: "Done",
    kind: "number",
    sort: "-done",
    cell: (row) => `${whole(row.done)} of ${whole(row.total)}`,
  },
  { title: "Failed", kind: "number", sort: "-failed", cell: (row) => whole(row.failed) },
  { title: "Remaining", kind: "number", sort: "seconds_left", cell: (row) => span(row.seconds_left) },
  { title: "Submitted", kind: "number", sort: "-submitted", cell: (row) => moment(row.submitted) },
  {
    title: "Actions",
    kind: "buttons",
    cell: (row) => (
      <Buttons why={{ about: row.name, dialog: <BatchDialog batch={row} /> }} orders={batchOrders(row)} />
    ),
  },
];

export function Batches() {
  return (
    <>
      <h1>Batches</h1>
      <section className="panel">
        <Filters what="batches" />
        <PagedList
          label="Batches"
          source={source}
          sort="rank"
          columns={columns}
          keyOf={(row) => row.name}
          empty={
            <Empty title="No host has a batch">
              A batch is a program of your own with many inputs. On a host, run{" "}
              <code>stoker submit --out results ./program data/*</code>.
            </Empty>
          }
        />
      </section>
    </>
  );
}
