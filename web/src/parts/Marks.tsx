// Small things that show one value.
import React, { type ReactNode } from "react";
import type { Task } from "../api/status";
import { percent } from "../words/quantities";
import type { State, Tone } from "../words/states";

export function Badge({ word, tone }: State) {
  return <span className={`badge ${tone}`}>{word}</span>;
}

interface ProgressProps {
  fraction: number;
  label: string;
  estimated?: boolean;
}

export function Progress({ fraction, label, estimated }: ProgressProps) {
  return (
    <span className="progress">
      <progress value={fraction} aria-label={label} />
      <span>{`${estimated ? "~" : ""}${percent(fraction)}`}</span>
    </span>
  );
}

/** For an app that reports no progress, it goes by the time. */
export function TaskProgress({ task: { name, fraction_done, run_seconds, seconds_left } }: { task: Task }) {
  if (fraction_done > 0 || !run_seconds || !seconds_left)
    return <Progress fraction={fraction_done} label={name} />;
  return <Progress fraction={run_seconds / (run_seconds + seconds_left)} label={name} estimated />;
}

/** One entry of a `<dl>`. */
export function Fact({ name, tone, children }: { name: string; tone?: Tone; children: ReactNode }) {
  return (
    <div className={tone}>
      <dt>{name}</dt>
      <dd>{children}</dd>
    </div>
  );
}

/** A table's cell with a lesser second line. */
export function TwoLines({ children, below }: { children: ReactNode; below: ReactNode }) {
  return (
    <span className="two-lines">
      <span>{children}</span>
      {below && <small>{below}</small>}
    </span>
  );
}
