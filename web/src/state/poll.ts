// The page stays live by asking again. A stream was turned down: browsers allow six connections to a server,
// and each open tab would keep one.
import { useEffect, useRef, useState } from "react";
import { messageOf } from "../api/request";
import { createStore } from "./store";

const changes = createStore(0);

/** Has everything on the screen read again at once. */
export function refreshAll() {
  changes.set(changes.get() + 1);
}

document.addEventListener("visibilitychange", () => document.hidden || refreshAll());

export interface Polled<T> {
  /** The latest answer. It outlasts an error, and a change of the question. */
  data?: T;
  error?: string;
  /** Whether the question has changed since that answer. */
  outdated: boolean;
}

/** Calls `ask` while the page is visible, with `seconds` between, and at once when `question` changes. */
export function usePoll<T>(question: unknown, ask: () => Promise<T>, seconds = 2): Polled<T> {
  const key = JSON.stringify(question);
  const [state, setState] = useState<{ key?: string; data?: T; error?: string }>({});
  const latestAsk = useRef(ask);
  latestAsk.current = ask;

  useEffect(() => {
    let round = 0;
    let timer: number | undefined;
    const poll = async () => {
      clearTimeout(timer);
      const own = ++round;
      const outcome = await latestAsk.current().then(
        (data) => ({ data, error: undefined }),
        (error) => ({ error: messageOf(error) }),
      );
      if (own !== round) return;
      setState((old) => ({ ...old, ...outcome, key }));
      timer = window.setTimeout(() => document.hidden || poll(), 1000 * seconds);
    };
    poll();
    const unsubscribe = changes.subscribe(poll);
    return () => {
      ++round;
      clearTimeout(timer);
      unsubscribe();
    };
  }, [key, seconds]);

  return { data: state.data, error: state.error, outdated: state.key !== key };
}
