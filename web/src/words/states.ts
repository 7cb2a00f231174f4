// The daemon's fixed words for states, as BOINC's users know them.
import type { Card, Project } from "../api/status";
import { whole } from "./quantities";

export type Tone = "good" | "calm" | "warn" | "bad";

export interface State {
  word: string;
  tone: Tone;
}

function wording(table: Record<string, [word: string, tone: Tone]>) {
  const states = new Map(Object.entries(table));
  const stateOf = (key: string): State => {
    const [word, tone] = states.get(key) ?? [key, "calm"];
    return { word, tone };
  };
  const matching = (search: string) =>
    [...states.keys()].filter((key) => stateOf(key).word.toLowerCase().includes(search.trim().toLowerCase()));
  return Object.assign(stateOf, { matching });
}

export const taskState = wording({
  running: ["Running", "good"],
  standby: ["Next to run", "calm"],
  waiting: ["Ready to start", "calm"],
  downloading: ["Downloading", "calm"],
  draining: ["Draining", "warn"],
  halted: ["Waiting in memory", "calm"],
  parking: ["Parking", "calm"],
  parked: ["Parked", "calm"],
  restoring: ["Resuming", "calm"],
  stopping: ["Stopping", "calm"],
  paused: ["Suspended", "warn"],
  uploading: ["Uploading", "calm"],
  done: ["Ready to report", "good"],
  failed: ["Computation error", "bad"],
  aborted: ["Aborted", "warn"],
});

export const outcomeState = wording({
  done: ["Done", "good"],
  failed: ["Failed", "bad"],
  aborted: ["Aborted", "warn"],
});

export const batchState = wording({
  running: ["Running", "good"],
  waiting: ["Waiting", "calm"],
  paused: ["Suspended", "warn"],
  halted: ["Halted", "bad"],
  cancelled: ["Aborted", "warn"],
  failed: ["Ended with failures", "bad"],
  done: ["Done", "good"],
});

export const transferState = wording({
  moving: ["Active", "good"],
  waiting: ["Pending", "calm"],
  retrying: ["Waiting to retry", "warn"],
  paused: ["Suspended", "warn"],
});

const faults = ["set_aside", "unusable", "shortage", "hung", "wrong_card"];

/** What is wrong with the card or with a task on it, if anything is. */
export function faultOf(card: Card): string | undefined {
  if (faults.includes(card.cause)) return card.reason;
  const detail = card.details.find(({ cause }) => faults.includes(cause));
  return detail && `${detail.about}: ${detail.text}`;
}

/** That no task can start says little, so what holds up the first one is added. */
export function idleReason({ cause, reason, details: [first] }: Card): string {
  return cause === "idle" && first ? `${reason} (${first.about}: ${first.text})` : reason;
}

export const isHot = (card: Card) => (card.temperature_celsius ?? 0) >= 85;

export function cardState(card: Card): State {
  if (faultOf(card)) return { word: "In trouble", tone: "bad" };
  if (card.cause === "running")
    return card.pause ? { word: "Draining", tone: "warn" } : { word: "Running", tone: "good" };
  if (card.cause === "switched_off") return { word: "Switched off", tone: "calm" };
  return { word: card.pause ? "Suspended" : "Idle", tone: "warn" };
}

export function projectState(project: Project): State {
  if (project.paused) return { word: "Suspended", tone: "warn" };
  if (project.detach_when_done) return { word: "Leaving when done", tone: "calm" };
  if (project.no_new_work) return { word: "No new tasks", tone: "calm" };
  return project.message ? { word: "Has a message", tone: "warn" } : { word: "Active", tone: "good" };
}

/** "2 running, 40 ready to start". */
export function taskCounts(project: Project): string {
  const counts = Object.entries(project.task_counts).sort(
    ([a], [b]) => +(b === "running") - +(a === "running"),
  );
  const parts = counts.map(([state, count]) => `${whole(count)} ${taskState(state).word.toLowerCase()}`);
  return parts.join(", ") || "No tasks";
}
