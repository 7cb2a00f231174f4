// The scheduler's reasons, as `stoker why` gives them.
import React, { type ReactNode } from "react";
import { read } from "../api/request";
import { reasons } from "../api/status";
import { Dialog } from "../parts/Dialog";
import { Failure, Loading } from "../parts/Empty";
import { Fact } from "../parts/Marks";
import { Prose } from "../parts/Prose";
import { usePoll } from "../state/poll";
import { sentence } from "../words/sentences";

interface Question {
  host: string;
  /** A task's name, a card's id or a project's URL. */
  name: string;
}

function Meaning({ text }: { text: string }) {
  if (!text) return null;
  return (
    <p className="faint">
      <Prose text={text} />
    </p>
  );
}

export function Reasons({ host, name }: Question) {
  const { data, error } = usePoll([host, name], () => read("stoker_why", { host, name }, reasons));
  if (!data) return error ? <Failure error={error} /> : <Loading />;
  if (data.explanation.length === 0) return <p>It waits for nothing: it has ended, or is gone.</p>;
  return (
    <>
      {data.explanation.map(({ about, text, meaning, detail }) => (
        <div key={about} className="reasons">
          <strong>
            <Prose text={sentence(text)} />
          </strong>
          <Meaning text={meaning} />
          <dl>
            {detail.map((one) => (
              <Fact key={`${one.about} ${one.cause}`} name={one.about}>
                <Prose text={sentence(one.text)} />
                <Meaning text={one.meaning} />
              </Fact>
            ))}
          </dl>
        </div>
      ))}
    </>
  );
}

export function WhyDialog({
  title,
  children,
  ...question
}: Question & { title: string; children?: ReactNode }) {
  return (
    <Dialog title={title}>
      <Reasons {...question} />
      {children}
    </Dialog>
  );
}
