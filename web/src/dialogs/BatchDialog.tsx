// How a batch stands, and why.
import React from "react";
import type { Hosted } from "../api/pages";
import type { Batch } from "../api/work";
import { readBatch } from "../orders/batches";
import { Dialog } from "../parts/Dialog";
import { Failure } from "../parts/Empty";
import { Fact, Progress } from "../parts/Marks";
import { usePoll } from "../state/poll";
import { linkTo } from "../state/route";
import { sentence } from "../words/sentences";
import { Reasons } from "./WhyDialog";

const mostFailuresShown = 10;

const meanings = new Map([
  ["running", "It is under way."],
  ["waiting", "Its tasks wait for their turn."],
  ["paused", "You have suspended it. Resume lets it carry on."],
  [
    "halted",
    "It was halted, by too many failures or because its program is missing. Mend that, and retry it.",
  ],
  ["cancelled", "It was aborted. Retry runs the tasks that are not done."],
  ["failed", "It has ended, and some tasks failed. Retry runs those again."],
  ["done", "Every task is done."],
]);

export function BatchDialog({ batch }: { batch: Hosted<Batch> }) {
  const { data, error } = usePoll("batch", () => readBatch(batch));
  const { state } = data ?? batch;
  return (
    <Dialog title={`The batch ${batch.name} on ${batch.host}`}>
      <p>
        <strong>{meanings.get(state)}</strong> The results go to <code>{batch.out}</code>.
      </p>
      <Failure error={error} />
      {state === "waiting" && <Reasons host={batch.host} name="local" />}
      <div className="reasons">
        <dl>
          {data?.tasks.map(({ name, fraction_done }) => (
            <Fact key={name} name={name}>
              <Progress fraction={fraction_done} label={name} />
            </Fact>
          ))}
          {data?.failures.slice(0, mostFailuresShown).map(({ name, message, ran_on }) => (
            <Fact key={name} name={name} tone="bad">
              {sentence(`it failed${ran_on && ` on ${ran_on}`}: ${message}`)}
            </Fact>
          ))}
        </dl>
      </div>
      <a href={linkTo("history", { host: batch.host, batch: batch.name })}>
        See its ended tasks in the history.
      </a>
    </Dialog>
  );
}
