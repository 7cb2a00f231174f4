// What tuning has tried on a model of card, and what it chose.
import React from "react";
import { read } from "../../api/request";
import { type Study, type Trial, tuning } from "../../api/work";
import { isChosen, TuningChart } from "../../charts/TuningChart";
import { Empty, Failure } from "../../parts/Empty";
import { Badge } from "../../parts/Marks";
import { type Column, Table } from "../../parts/Table";
import { usePoll } from "../../state/poll";
import { capitalised } from "../../words/sentences";

function settingInWords({ at_once, mps_percent }: Study["chosen"]): string {
  if (at_once === 1) return "1 at a time";
  return `${at_once} at once${mps_percent > 0 ? ` under MPS, ${mps_percent}% each` : ""}`;
}

function speedInWords({ speed, error, failure }: Trial): string {
  return failure || (speed === undefined ? "–" : `${speed.toFixed(2)} ± ${(100 * error).toFixed(1)}%`);
}

const StudyView = React.memo(({ study }: { study: Study }) => {
  const choice = <Badge word={study.settled ? "Chosen" : "Best so far"} tone="good" />;
  const columns: Column<Trial>[] = [
    {
      title: "Setting",
      kind: "main",
      cell: (trial) => (
        <>
          {settingInWords(trial)} {isChosen(study, trial) && choice}
        </>
      ),
    },
    { title: "Work done", cell: speedInWords },
    { title: "Samples", kind: "number", cell: (trial) => trial.samples },
  ];
  const gain = study.gain !== undefined && study.chosen.at_once > 1;
  return (
    <article className="study">
      <h3>
        {capitalised(study.app)}
        {study.card_name && <span className="faint">{study.model.slice(study.card_name.length)}</span>}
      </h3>
      <p>
        <strong>
          {settingInWords(study.chosen)}
          {!study.settled && " so far"}
          {gain && `, for ${study.gain?.toFixed(2)} times the work of one at a time`}.
        </strong>{" "}
        {study.why}
      </p>
      {study.trials.some((trial) => trial.speed !== undefined) && (
        <div className="halves">
          <TuningChart study={study} />
          <Table
            label={`Trials of ${study.app}`}
            columns={columns}
            rows={study.trials}
            keyOf={settingInWords}
          />
        </div>
      )}
    </article>
  );
});

export function Tuning({ host, model }: { host: string; model: string }) {
  const { data, error } = usePoll(host, () => read("stoker_tuning", { host }, tuning), 5);
  const studies = data?.tuning.filter((study) => (study.card_name || study.model) === model);
  return (
    <section className="panel" aria-label="Tuning">
      <h2>Tuning</h2>
      <Failure error={error} />
      {studies?.length === 0 && (
        <Empty title="Nothing has been tuned on this model yet">
          Once an app has a queue of tasks, Stoker measures how many to run at once. There is nothing to set
          up.
        </Empty>
      )}
      {studies?.map((study) => (
        <StudyView key={study.key} study={study} />
      ))}
    </section>
  );
}
