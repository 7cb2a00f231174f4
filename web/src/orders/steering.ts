// Suspending, draining, resuming and aborting a host, a card, a project or a task.
import { type Decoded, flag, list, number, record, text } from "../api/decode";
import { post, read } from "../api/request";
import { countOf, sum } from "../words/quantities";
import { span } from "../words/times";
import type { Order } from "./order";

export interface Target {
  host: string;
  /** As `stoker pause` takes it: "host", "card:2a38c8fb". */
  name: string;
  subject: string;
}

const effect = record({
  count: number,
  tasks: list(record({ name: text, lost_seconds: number, parks: flag })),
});
type Effect = Decoded<typeof effect>;

const mostTasksNamed = 4;

async function effectOf(verb: string, { host, name }: Target): Promise<Effect> {
  return (await read("stoker_cost", { host, verb, name }, record({ targets: effect }))).targets;
}

function lossOf(tasks: Effect["tasks"]): number {
  return sum(tasks.map((task) => (task.parks ? 0 : task.lost_seconds))) ?? 0;
}

function fateInPause({ name, lost_seconds, parks }: Effect["tasks"][number]): string {
  const loss = `loses up to ${span(lost_seconds)}, the work since its last checkpoint`;
  if (lost_seconds < 1) return `${name} loses no work.`;
  return parks
    ? `${name} is parked, and loses no work. Should parking fail, it ${loss}.`
    : `${name} ${loss}.`;
}

function costOfPause({ tasks }: Effect): string[] {
  if (tasks.length === 0)
    return ["No running task has to stop, so no work is lost. Nothing starts until you resume."];
  const loss = lossOf(tasks);
  const stop = countOf(tasks.length, "running task stops", "running tasks stop");
  const more = tasks.length - mostTasksNamed;
  return [
    `${stop} now, and ${loss < 1 ? "no work is" : `up to ${span(loss)} of work is`} lost.`,
    ...tasks.slice(0, mostTasksNamed).map(fateInPause),
    ...(more > 0 ? [`The figure includes ${countOf(more, "more task")}.`] : []),
  ];
}

function costOfDrain({ tasks }: Effect): string[] {
  const rest = "Nothing new starts until you resume.";
  if (tasks.length === 0) return ["No work is lost, and no task is running.", rest];
  const go = countOf(tasks.length, "running task goes on to its", "running tasks go on to their");
  return ["No work is lost.", `${go} next checkpoint. A task that makes none runs to its end.`, rest];
}

function costOfAbort({ count, tasks }: Effect, ofProject: boolean): string[] {
  const loss = lossOf(tasks);
  return [
    `${countOf(count, "task ends", "tasks end")} for good, and ${loss < 1 ? "no" : `${span(loss)} of`} work is lost.`,
    ofProject
      ? "A project grants no credit for an aborted task, and sends it to someone else."
      : "Retry, on its batch, runs it again from the start.",
  ];
}

function steering(verb: string, label: string, target: Target, cost: () => Promise<string[]>): Order {
  const { host, name, subject } = target;
  const send = async (duration?: number) => {
    const order = { host, verb, name, duration, confirmed: verb === "abort" };
    const { still_paused } = await post("stoker_control", order, record({ still_paused: list(text) }));
    return still_paused.map((what) => `Still suspended: ${what}.`);
  };
  const timed = (verb === "pause" || verb === "drain") && !/^(task|project):/.test(name);
  return { verb: label, subject, cost, send, timed };
}

export function drain(target: Target): Order {
  return steering("drain", "Drain", target, () => effectOf("drain", target).then(costOfDrain));
}

export function suspend(target: Target): Order {
  const cost = () => effectOf("pause", target).then(costOfPause);
  return { ...steering("pause", "Suspend", target, cost), instead: drain(target) };
}

/** `obstacle` is a wider suspension, which this order does not end. */
export function resume(target: Target, obstacle?: string): Order {
  const cost = async () => [
    obstacle
      ? `It costs nothing, but no task carries on until ${obstacle} is resumed too.`
      : "It costs nothing. Tasks carry on from where they stopped, or from their last checkpoints.",
  ];
  return steering("resume", "Resume", target, cost);
}

export function abort(target: Target, ofProject: boolean): Order {
  const cost = async () => costOfAbort(await effectOf("abort", target), ofProject);
  return {
    ...steering("abort", "Abort", target, cost),
    final: true,
  };
}
