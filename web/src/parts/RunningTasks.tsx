import React from "react";
import type { Task } from "../api/status";
import { linkTo } from "../state/route";
import { taskState } from "../words/states";
import { span } from "../words/times";
import { TaskProgress } from "./Marks";

function outlook({ state, seconds_left, run_seconds }: Task): string {
  if (state !== "running") return taskState(state).word;
  return seconds_left === undefined
    ? `for ${span(Math.round(run_seconds))}`
    : `${span(Math.round(seconds_left))} left`;
}

/** The first few of the tasks that have a process, with a link to the rest. */
export function RunningTasks({ host, tasks, most }: { host: string; tasks: Task[]; most: number }) {
  if (tasks.length === 0) return null;
  const runningFirst = [...tasks].sort((a, b) => +(b.state === "running") - +(a.state === "running"));
  return (
    <ul className="running">
      {runningFirst.slice(0, most).map((task) => (
        <li key={`${task.project} ${task.name}`}>
          <span className="name" title={`${task.project}: ${task.name}`}>
            {task.name}
          </span>
          <small>{outlook(task)}</small>
          {task.state !== "standby" && <TaskProgress task={task} />}
        </li>
      ))}
      {tasks.length > most && (
        <li>
          <a href={linkTo("tasks", { host, status: "Active" })}>and {tasks.length - most} more</a>
        </li>
      )}
    </ul>
  );
}
