// Orders that concern a project's server, or an account manager.
import { record } from "../api/decode";
import { type Arguments, post } from "../api/request";
import type { Project } from "../api/status";
import { countOf, sum } from "../words/quantities";
import { span } from "../words/times";
import type { Order } from "./order";
import { resume, suspend } from "./steering";
import { projectTarget } from "./targets";

function plain(verb: string, subject: string, operation: string, given: Arguments, cost: string[]): Order {
  return {
    verb,
    subject,
    cost: async () => cost,
    send: () => post(operation, given, record({})).then(() => []),
  };
}

function onProject(verb: string, operation: string, host: string, project: Project, cost: string[]): Order {
  return plain(verb, `${project.name} on ${host}`, operation, { host, project_url: project.url }, cost);
}

const tasksHeld = (project: Project) => countOf(sum(Object.values(project.task_counts)) ?? 0, "task");

function update(host: string, project: Project): Order {
  const { done = 0, failed = 0, aborted = 0 } = project.task_counts;
  const wait = project.wait_seconds;
  return onProject("Update", "project_update", host, project, [
    "It costs one request to the project's server, and no work.",
    `The host reports ${countOf(done + failed + aborted, "ended task")}, asks for more if it needs any, and retries its transfers.`,
    ...(wait ? [`The next request was not due for ${span(wait)}, so the server may send no tasks yet.`] : []),
  ]);
}

function switchNewTasks(host: string, project: Project): Order {
  if (project.no_new_work) {
    const cost = ["The host downloads tasks from this project again, up to its work buffer."];
    return onProject("Allow new tasks", "project_allowmorework", host, project, cost);
  }
  return onProject("No new tasks", "project_nomorework", host, project, [
    `No work is lost: the host finishes and reports what it has (${tasksHeld(project)}).`,
    "After that its cards are idle, unless another project has work for them.",
  ]);
}

/** Local batches make a project that has no server. */
export const hasServer = (project: Project) => project.resource_share !== undefined;

export function projectOrders(host: string, project: Project): Order[] {
  const pause = (project.paused ? resume : suspend)(projectTarget(host, project));
  return hasServer(project) ? [update(host, project), pause, switchNewTasks(host, project)] : [pause];
}

export function remove(host: string, project: Project): Order {
  const cost = [
    `The project's files are deleted, and its ${tasksHeld(project)} here thrown away, even if ready to report.`,
    "Your account and your credit stay. To lose nothing, choose “No new tasks” and wait until none is left.",
  ];
  return { ...onProject("Remove", "project_detach", host, project, cost), final: true };
}

export function retryTransfer(host: string, project: Project, filename: string): Order {
  return plain(
    "Retry now",
    `${filename} on ${host}`,
    "retry_file_transfer",
    { host, project_url: project.url, filename },
    ["It costs one request to the project's server. If that fails too, the host waits again."],
  );
}

export function synchronise(host: string, manager: string): Order {
  return plain("Synchronise", `${host} with ${manager}`, "synchronise_manager", { host }, [
    `The host asks ${manager} for its orders now, and follows them.`,
    "They may attach projects, or remove some with their tasks.",
  ]);
}

export function leave(host: string, manager: string): Order {
  return plain("Leave", `${manager} on ${host}`, "leave_manager", { host }, [
    "No work is lost. The projects stay attached, and are yours to manage again.",
    "The host forgets its login, so joining again needs your password.",
  ]);
}
