// One page of a list that several hosts each hold a part of. Every host sorts its own rows and sends a page's
// worth from its cursor, so a page costs the same however long the lists are, and however far in it lies.
import { type Field, list, number, record } from "./decode";
import { type Arguments, messageOf, read } from "./request";

export const pageSize = 50;

export type Hosted<Row> = Row & { host: string };
/** How many rows of each host lie before a page. */
export type Cursor = Record<string, number>;

export interface Order {
  field: string;
  ascending: boolean;
}

export interface Source<Row> {
  operation: string;
  element: string;
  row: Field<Row>;
  /** Gives the states whose words a search finds. */
  states?: { matching(search: string): string[] };
}

export interface Page<Row> {
  rows: Hosted<Row>[];
  total: number;
  /** The number of rows before this page. */
  skipped: number;
  next: Cursor;
  errors: string[];
}

function keyOf(row: object, field: string): string | number | undefined {
  const value: unknown = Reflect.get(row, field);
  if (typeof value === "number") return value;
  return typeof value === "string" && value !== "" ? value.toLowerCase() : undefined;
}

/** Rows without the field go last either way, as they do on the server. */
export function compareRows(a: object, b: object, { field, ascending }: Order): number {
  const [first, second] = [keyOf(a, field), keyOf(b, field)];
  if (first === second) return 0;
  if (first === undefined) return 1;
  if (second === undefined) return -1;
  return first < second === ascending ? -1 : 1;
}

/** Takes only from the front of each queue, so that no row is skipped even if a host sorts a little otherwise. */
function merge<Row extends object>(queues: Row[][], order: Order): Row[] {
  const merged: Row[] = [];
  while (merged.length < pageSize) {
    const [first] = queues.filter((queue) => queue[0]).sort(([a = {}], [b = {}]) => compareRows(a, b, order));
    const row = first?.shift();
    if (!row) break;
    merged.push(row);
  }
  return merged;
}

export async function readPage<Row extends object>(
  source: Source<Row>,
  hosts: string[],
  filters: Arguments,
  order: Order,
  cursor: Cursor,
): Promise<Page<Row>> {
  const page: Page<Row> = { rows: [], total: 0, skipped: 0, next: { ...cursor }, errors: [] };
  const report: Field<[number, Row[]]> = (root) => [
    record({ total: number })(root).total,
    record({ [source.element]: list(source.row) })(root)[source.element] ?? [],
  ];
  const readHost = async (host: string) => {
    const offset = cursor[host] ?? 0;
    const place = { host, sort: order.field, ascending: order.ascending, offset, most: pageSize };
    try {
      const [total, rows] = await read(source.operation, { ...filters, ...place }, report);
      page.total += total;
      page.skipped += Math.min(offset, total);
      return rows.map((row) => ({ ...row, host }));
    } catch (error) {
      page.errors.push(`${host}: ${messageOf(error)}`);
      return [];
    }
  };
  page.rows = merge(await Promise.all(hosts.map(readHost)), order);
  for (const { host } of page.rows) page.next[host] = (page.next[host] ?? 0) + 1;
  return page;
}

/** Asks each host. The answer of one that fails is undefined. */
export async function readEach<T>(
  hosts: string[],
  ask: (host: string) => Promise<T>,
): Promise<Map<string, T | undefined>> {
  const answerOf = async (host: string) => [host, await ask(host).catch(() => undefined)] as const;
  return new Map(await Promise.all(hosts.map(answerOf)));
}
