// Orders for a batch as a whole.
import { record } from "../api/decode";
import type { Hosted } from "../api/pages";
import { post, read } from "../api/request";
import { type Batch, batchInFull } from "../api/work";
import { countOf, sum } from "../words/quantities";
import { span } from "../words/times";
import type { Order } from "./order";

/** The daemon takes a batch's name percent-encoded. */
const naming = (batch: Hosted<Batch>) => ({ host: batch.host, name: encodeURIComponent(batch.name) });

export const readBatch = (batch: Hosted<Batch>) => read("stoker_batches", naming(batch), batchInFull);

type Cost = (now: Batch, runTime: string) => string[];

function onBatch(label: string, verb: string | undefined, batch: Hosted<Batch>, costOf: Cost): Order {
  const operation = verb ? "stoker_control_batch" : "stoker_retry_batch";
  return {
    verb: label,
    subject: `the batch ${batch.name} on ${batch.host}`,
    cost: () =>
      readBatch(batch).then((now) => costOf(now, span(sum(now.tasks.map((task) => task.run_seconds)) ?? 0))),
    send: () => post(operation, { ...naming(batch), verb }, record({})).then(() => []),
  };
}

/** Those that make sense as the batch stands. */
export function batchOrders(batch: Hosted<Batch>): Order[] {
  const suspend = onBatch("Suspend", "pause", batch, ({ running }, runTime) => [
    running === 0
      ? "None of its tasks is running, so no work is lost."
      : `${countOf(running, "running task stops", "running tasks stop")} now, and up to ${runTime} of work is lost; less with checkpoints or parking.`,
    "None starts until you resume.",
  ]);
  const resume = onBatch("Resume", "resume", batch, ({ paused }) => [
    `It costs nothing. ${countOf(paused, "task goes", "tasks go")} back into the queue.`,
  ]);
  const abort = onBatch("Abort", "cancel", batch, (now, runTime) => [
    `${countOf(now.running + now.waiting + now.paused + now.held, "unfinished task ends", "unfinished tasks end")}, and the ${runTime} of work in the running ones is lost.`,
    `The results of the ${countOf(now.done, "task that is", "tasks that are")} done stay.`,
  ]);
  const retry = onBatch("Retry", undefined, batch, ({ failed, cancelled, held }) => [
    `${countOf(failed + cancelled + held, "task runs", "tasks run")} again from the start, with the files as they are now.`,
  ]);
  const active = batch.running + batch.waiting > 0;
  return [
    ...(active ? [suspend] : []),
    ...(batch.paused > 0 ? [resume] : []),
    ...(batch.failed + batch.cancelled + batch.held > 0 ? [retry] : []),
    ...(active || batch.paused > 0 ? [{ ...abort, final: true }] : []),
  ];
}
