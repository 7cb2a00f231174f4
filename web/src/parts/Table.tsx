// Rows under headings that sort them. On a phone each row becomes a block, and a menu does the sorting.
import React, { type ReactNode } from "react";
import type { Order } from "../api/pages";
import { changeQuery } from "../state/route";
import { type Options, Select } from "./Form";

export interface Column<Row> {
  title: string;
  cell(row: Row): ReactNode;
  /** The field that it sorts by, with a `-` in front if the largest should come first. */
  sort?: string;
  kind?: "main" | "text" | "time" | "number" | "buttons";
}

interface TableProps<Row> {
  label: string;
  columns: Column<Row>[];
  rows: Row[];
  keyOf(row: Row): string;
  /** Without it, the table cannot be sorted. */
  order?: Order;
}

const fieldOf = (sort: string) => sort.replace(/^-/, "");
const sortOf = (field: string, ascending: boolean) => (ascending ? field : `-${field}`);

function Heading<Row>({ column: { title, sort, kind }, order }: { column: Column<Row>; order?: Order }) {
  if (!sort || !order)
    return <th className={kind}>{kind === "buttons" ? <span className="unseen">{title}</span> : title}</th>;
  const chosen = order.field === fieldOf(sort);
  const direction = order.ascending ? "ascending" : "descending";
  const next = chosen ? sortOf(order.field, !order.ascending) : sort;
  return (
    <th className={kind} aria-sort={chosen ? direction : undefined}>
      <button type="button" onClick={() => changeQuery({ sort: next })}>
        {title}
      </button>
    </th>
  );
}

function SortMenu<Row>({ columns, order }: { columns: Column<Row>[]; order: Order }) {
  const options = columns.flatMap(({ title, sort }): Options => {
    return sort ? [true, false].map((up) => [sortOf(fieldOf(sort), up), `${title} ${up ? "↑" : "↓"}`]) : [];
  });
  const value = sortOf(order.field, order.ascending);
  return (
    <div className="sort-menu">
      <Select label="Sort by" options={options} value={value} onChange={(sort) => changeQuery({ sort })} />
    </div>
  );
}

export function Table<Row>({ label, columns, rows, keyOf, order }: TableProps<Row>) {
  return (
    <div className="table">
      {order && <SortMenu columns={columns} order={order} />}
      <table aria-label={label}>
        <thead>
          <tr>
            {columns.map((column) => (
              <Heading key={column.title} column={column} order={order} />
            ))}
          </tr>
        </thead>
        <tbody>
          {rows.map((row) => (
            <tr key={keyOf(row)}>
              {columns.map(({ title, kind, cell }) => (
                <td key={title} className={kind} data-title={title}>
                  {cell(row)}
                </td>
              ))}
            </tr>
          ))}
        </tbody>
      </table>
    </div>
  );
}
