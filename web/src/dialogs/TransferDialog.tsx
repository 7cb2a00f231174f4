// Why a transfer is not over, with what the log says of its file.
import React from "react";
import { list, record } from "../api/decode";
import type { Hosted } from "../api/pages";
import { read } from "../api/request";
import { message } from "../api/status";
import type { Transfer } from "../api/work";
import { Dialog } from "../parts/Dialog";
import { Failure } from "../parts/Empty";
import { Fact } from "../parts/Marks";
import { usePoll } from "../state/poll";
import { countOf } from "../words/quantities";
import { moment, span } from "../words/times";

function standing({ state, failures, wait_seconds }: Transfer): string {
  if (state === "moving") return "It is under way.";
  if (state === "paused") return "The host's network activity is suspended.";
  if (state !== "retrying") return "It waits for other transfers to end.";
  return `It has failed ${countOf(failures, "time")}. The host tries again in ${span(wait_seconds)}.`;
}

export function TransferDialog({ transfer }: { transfer: Hosted<Transfer> }) {
  const question = { host: transfer.host, search: transfer.name, sort: "number", most: 5 };
  const { data, error } = usePoll(question, () =>
    read("messages", question, record({ messages: list(message) })),
  );
  return (
    <Dialog title={`${transfer.name} on ${transfer.host}`}>
      <div className="reasons">
        <strong>{standing(transfer)}</strong>
        <dl>
          {data?.messages.map(({ number, time, text }) => (
            <Fact key={number} name={moment(time, true)}>
              {text}
            </Fact>
          ))}
        </dl>
      </div>
      <Failure error={error} />
    </Dialog>
  );
}
