// Each host's account manager, on the screen of projects.
import React from "react";
import { type Hosted, readEach } from "../api/pages";
import { read } from "../api/request";
import { manager } from "../api/work";
import { ManagerDialog } from "../dialogs/JoinDialogs";
import { leave, synchronise } from "../orders/projects";
import { Buttons } from "../parts/Buttons";
import { DialogButton } from "../parts/Dialog";
import { TwoLines } from "../parts/Marks";
import { type Column, Table } from "../parts/Table";
import { namesOf, useLiveHosts } from "../state/fleet";
import { usePoll } from "../state/poll";
import { route } from "../state/route";
import { useStore } from "../state/store";

type Row = Hosted<{ name: string; url: string }>;

function ManagerButtons({ host, name, url }: Row) {
  if (url) return <Buttons orders={[synchronise(host, name), leave(host, name)]} />;
  return (
    <div className="buttons small">
      <DialogButton label={`Join an account manager on ${host}`} dialog={<ManagerDialog host={host} />}>
        Join
      </DialogButton>
    </div>
  );
}

const columns: Column<Row>[] = [
  { title: "Host", kind: "main", cell: (row) => row.host },
  { title: "Manager", cell: (row) => <TwoLines below={row.url}>{row.name || "None"}</TwoLines> },
  { title: "Actions", kind: "buttons", cell: (row) => <ManagerButtons {...row} /> },
];

export function Managers() {
  const hosts = namesOf(useLiveHosts(useStore(route).query.host));
  const { data } = usePoll(
    hosts,
    () => readEach(hosts, (host) => read("acct_mgr_info", { host }, manager)),
    10,
  );
  const rows = [...(data ?? [])].flatMap(([host, told]) =>
    told ? [{ host, name: told.acct_mgr_name || told.acct_mgr_url, url: told.acct_mgr_url }] : [],
  );
  if (rows.length === 0) return null;
  return (
    <section className="panel">
      <h2>Account managers</h2>
      <p className="faint">A manager, such as Science United or BAM!, chooses a host's projects for you.</p>
      <Table label="Account managers" columns={columns} rows={rows} keyOf={(row) => row.host} />
    </section>
  );
}
