// Something that the user has set off, while it runs and once it has ended.
import { useState } from "react";
import { messageOf } from "../api/request";
import { refreshAll } from "./poll";

export function useAction<T>() {
  const [state, setState] = useState<{ busy?: boolean; error?: string; outcome?: T }>({});
  const start = async (act: () => Promise<T>) => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      setState({ outcome: await act() });
    } catch (error) {
      setState({ error: messageOf(error) });
    }
    refreshAll();
  };
  return { ...state, start };
}
