// All that is kept of one ended task.
import React from "react";
import { type EndedTask, stderrOfTask } from "../api/history";
import type { Hosted } from "../api/pages";
import { read } from "../api/request";
import { Dialog } from "../parts/Dialog";
import { Failure, Loading } from "../parts/Empty";
import { AfterLogin } from "../parts/LoginForm";
import { Fact } from "../parts/Marks";
import { usePoll } from "../state/poll";
import { bytes, energy } from "../words/quantities";
import { capitalised, sentence } from "../words/sentences";
import { hour, moment, span } from "../words/times";

function Stderr({ host, id }: { host: string; id: number }) {
  const { data, error } = usePoll(
    [host, id],
    () => read("stoker_history_task", { host, id }, stderrOfTask),
    hour,
  );
  if (!data) return error ? <Failure error={error} /> : <Loading />;
  return <pre>{data.stderr}</pre>;
}

function verdict({ outcome, message, run_seconds }: EndedTask): string {
  const ended = { done: "was done", aborted: "was aborted" }[outcome] ?? "failed";
  return sentence(
    `it ${ended} after ${span(run_seconds)}${message && message !== outcome ? `: ${message}` : ""}`,
  );
}

export function EndedTaskDialog({ task }: { task: Hosted<EndedTask> }) {
  return (
    <Dialog title={`${task.name} on ${task.host}`}>
      <p className={task.outcome === "failed" ? "banner bad" : "banner calm"}>{verdict(task)}</p>
      <dl className="facts">
        <Fact name={task.batch ? "Batch" : "Project"}>{task.batch || task.project}</Fact>
        <Fact name="Application">{task.app}</Fact>
        <Fact name="Ran on">{task.started === undefined ? "–" : task.card_name || "CPU"}</Fact>
        <Fact name="Started">{moment(task.started, true)}</Fact>
        <Fact name="Ended">{moment(task.ended, true)}</Fact>
        <Fact name="Exit status">{task.exit_status}</Fact>
        <Fact name="CPU time">{span(task.cpu_seconds)}</Fact>
        <Fact name="Peak memory">{bytes(task.peak_memory_bytes)}</Fact>
        <Fact name={task.energy_estimated ? "Energy (an estimate)" : "Energy"}>
          {energy(task.energy_joules, task.energy_estimated)}
        </Fact>
        {task.setting && <Fact name="Setting">{capitalised(task.setting)}</Fact>}
        {task.tuning_gain !== undefined && (
          <Fact name="Gain from tuning">{task.tuning_gain.toFixed(2)}×</Fact>
        )}
      </dl>
      {task.has_stderr && (
        <>
          <h3>The end of its stderr</h3>
          <AfterLogin purpose="What a task wrote needs the page's password.">
            <Stderr host={task.host} id={task.id} />
          </AfterLogin>
        </>
      )}
    </Dialog>
  );
}
