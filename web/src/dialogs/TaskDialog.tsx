// Why a task that a host still holds is where it is.
import React from "react";
import type { Hosted } from "../api/pages";
import type { Task } from "../api/status";
import { Dialog } from "../parts/Dialog";
import { linkTo } from "../state/route";
import { WhyDialog } from "./WhyDialog";

/** The scheduler has no more to say of these. */
export const endedStates = new Map([
  ["uploading", "It is computed, and its results are still being uploaded."],
  ["done", "It is computed and uploaded. The next request to the project reports it; Update sends one now."],
  ["failed", "It has failed. The next request to the project reports that."],
  ["aborted", "It was aborted. The next request to the project reports that."],
]);

export function TaskDialog({ task: { host, name, state } }: { task: Hosted<Task> }) {
  const title = `${name} on ${host}`;
  const ending = endedStates.get(state);
  if (!ending) return <WhyDialog title={title} host={host} name={name} />;
  const screen = state === "uploading" ? "transfers" : "history";
  return (
    <Dialog title={title}>
      <p>{ending}</p>
      <a href={linkTo(screen, { host, search: name })}>See it in the {screen}.</a>
    </Dialog>
  );
}
