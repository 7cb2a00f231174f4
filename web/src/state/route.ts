// The screen and its filters are in the address, so that any view can be bookmarked.
import { createStore } from "./store";

export type Query = Record<string, string | undefined>;

export interface Route {
  screen: string;
  query: Query;
}

function currentRoute(): Route {
  const [, screen = "", query] = /^#?\/?([^?]*)\??(.*)$/.exec(location.hash) ?? [];
  return { screen, query: Object.fromEntries(new URLSearchParams(query)) };
}

export const route = createStore(currentRoute());

export function followAddress() {
  route.set(currentRoute());
}

window.addEventListener("hashchange", () => {
  const before = route.get().screen;
  followAddress();
  if (route.get().screen === before) return;
  document.querySelector("main")?.focus({ preventScroll: true });
  window.scrollTo(0, 0);
});

export function linkTo(screen: string, query: Query = {}): string {
  const given = Object.entries(query).flatMap(([name, value]) => (value ? [[name, value]] : []));
  return `#/${screen}${given.length > 0 ? `?${new URLSearchParams(given)}` : ""}`;
}

/** Changes the screen's filters, without a step for the Back button. */
export function changeQuery(changes: Query) {
  const { screen, query } = route.get();
  history.replaceState(null, "", linkTo(screen, { ...query, ...changes }));
  followAddress();
}
