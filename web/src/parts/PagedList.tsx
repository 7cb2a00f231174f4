// A list that comes from the hosts a page at a time.
import React, { type ReactNode } from "react";
import type { Hosted, Source } from "../api/pages";
import type { Arguments } from "../api/request";
import { useFleet } from "../state/fleet";
import { useOrder, usePages } from "../state/list";
import { linkTo, route } from "../state/route";
import { useStore } from "../state/store";
import { whole } from "../words/quantities";
import { Empty, Failure, Loading } from "./Empty";
import { type Column, Table } from "./Table";

interface ListProps<Row> {
  label: string;
  source: Source<Row>;
  filters?: Arguments;
  /** Between two looks. */
  seconds?: number;
  /** The order until the user chooses one, as in a column's `sort`. */
  sort: string;
  columns: Column<Hosted<Row>>[];
  keyOf(row: Row): string | number;
  /** What to do if there are no rows at all. */
  empty: ReactNode;
}

/** What to say of a list without rows, which may be the filters' doing. */
export function NoRows({ otherwise }: { otherwise: ReactNode }) {
  const { screen, query } = useStore(route);
  // The filters say so already.
  if (useFleet().hosts.some(({ name, problem }) => problem && name === query.host)) return null;
  if (!Object.keys(query).some((name) => name !== "sort")) return <>{otherwise}</>;
  return (
    <Empty title="Nothing matches">
      Search for less, or <a href={linkTo(screen)}>clear the filters</a>.
    </Empty>
  );
}

/** Without the column "Host", if there is only one. */
export function useHostColumns<Row>(columns: Column<Row>[]): Column<Row>[] {
  const several = useFleet().hosts.length > 1;
  return columns.filter(({ title }) => several || title !== "Host");
}

export function PagedList<Row extends object>({ source, filters = {}, keyOf, ...list }: ListProps<Row>) {
  const order = useOrder(list.sort);
  const columns = useHostColumns(list.columns);
  const { page, outdated, back, forward } = usePages(source, filters, order, list.seconds);
  if (!page) return <Loading />;
  const { rows, skipped, total, errors } = page;
  return (
    <div aria-busy={outdated}>
      {errors.map((error) => (
        <Failure key={error} error={`the list lacks the rows of ${error}`} />
      ))}
      {rows.length > 0 && (
        <Table
          label={list.label}
          columns={columns}
          rows={rows}
          order={order}
          keyOf={(row) => `${row.host} ${keyOf(row)}`}
        />
      )}
      {total === 0 && errors.length === 0 && <NoRows otherwise={list.empty} />}
      {(total > 0 || back) && (
        <div className="pager">
          <span>
            {rows.length > 0 ? `${whole(skipped + 1)}–${whole(skipped + rows.length)}` : "Past the end"} of{" "}
            {whole(total)}
          </span>
          {(back || forward) && (
            <div className="buttons">
              <button type="button" aria-disabled={!back} onClick={back}>
                Previous
              </button>
              <button type="button" aria-disabled={!forward} onClick={forward}>
                Next
              </button>
            </div>
          )}
        </div>
      )}
    </div>
  );
}
