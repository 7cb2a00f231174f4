// How orders name things, to the daemon and to the user.
import type { Card, Host } from "../api/status";
import { cardName } from "../words/hosts";
import type { Target } from "./steering";

export function activityTarget(host: string, name: "host" | "gpus" | "network"): Target {
  const part = { host: "all computing", gpus: "the GPUs", network: "the network" }[name];
  return { host, name, subject: `${part} on ${host}` };
}

export function cardTarget(host: Host, card: Card): Target {
  return { host: host.name, name: `card:${card.id}`, subject: `the ${cardName(host, card)} in ${host.name}` };
}

export function projectTarget(host: string, project: { name: string; url: string }): Target {
  return { host, name: `project:${project.url}`, subject: `${project.name} on ${host}` };
}

/** `project` is its URL or its name. */
export function taskTarget(host: string, project: string, task: string): Target {
  return { host, name: `task:${project}::${task}`, subject: `${task} on ${host}` };
}
