// A list's search, order and page.
import { useState } from "react";
import { type Cursor, type Order, readPage, type Source } from "../api/pages";
import type { Arguments } from "../api/request";
import { namesOf, useLiveHosts } from "./fleet";
import { usePoll } from "./poll";
import { route } from "./route";
import { useStore } from "./store";

/** The address has it as `name`, or as `-name` for the largest first. */
export function useOrder(usual: string): Order {
  const sort = useStore(route).query.sort ?? usual;
  return { field: sort.replace(/^-/, ""), ascending: !sort.startsWith("-") };
}

export function usePages<Row extends object>(
  source: Source<Row>,
  filters: Arguments,
  order: Order,
  seconds?: number,
) {
  const { query } = useStore(route);
  const hosts = namesOf(useLiveHosts(query.host));
  const asked = {
    ...filters,
    search: query.search,
    search_state: query.search && source.states?.matching(query.search),
  };
  const key = JSON.stringify([query, order]);
  const [trail, setTrail] = useState<{ key: string; cursors: Cursor[] }>({ key, cursors: [] });
  const cursors = trail.key === key ? trail.cursors : [];
  const cursor = cursors[cursors.length - 1] ?? {};
  const polled = usePoll([key, hosts, cursor], () => readPage(source, hosts, asked, order, cursor), seconds);
  const page = polled.data;
  const hasMore = page && page.skipped + page.rows.length < page.total;
  const turnTo = (next: Cursor[]) => () => polled.outdated || setTrail({ key, cursors: next });
  return {
    page,
    outdated: polled.outdated,
    forward: hasMore ? turnTo([...cursors, page.next]) : undefined,
    back: cursors.length > 0 ? turnTo(cursors.slice(0, -1)) : undefined,
  };
}
