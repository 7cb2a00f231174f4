// Says what an order will cost, and sends it if the user agrees.
import React, { useEffect } from "react";
import type { Order } from "../orders/order";
import { closeDialog, Dialog, DialogButton } from "../parts/Dialog";
import { Failure, Loading } from "../parts/Empty";
import { Form, type Options, Select } from "../parts/Form";
import { AfterLogin } from "../parts/LoginForm";
import { useAction } from "../state/action";
import { usePoll } from "../state/poll";
import { day, hour, minute, span } from "../words/times";

const durations: Options = [
  ["", "Until I resume"],
  ...[15 * minute, hour, 4 * hour, 8 * hour, day].map((time): Options[number] => [
    `${time}`,
    `For ${span(time)}`,
  ]),
];

function Sentences({ all: [first, ...rest] }: { all: string[] }) {
  return (
    <div className="cost">
      <strong>{first}</strong>
      {rest.map((text) => (
        <p key={text}>{text}</p>
      ))}
    </div>
  );
}

function Agreement({ order }: { order: Order }) {
  const cost = usePoll("cost", order.cost);
  const { start, outcome, ...state } = useAction<string[]>();
  useEffect(() => {
    if (outcome?.length === 0) closeDialog();
  }, [outcome]);

  if (outcome) return <Sentences all={["Done.", ...outcome]} />;
  if (cost.error && !state.busy) return <Failure error={cost.error} />;
  if (!cost.data) return <Loading />;
  const { instead } = order;
  return (
    <Form
      submit={order.verb}
      danger={order.final}
      {...state}
      others={
        instead && (
          <DialogButton dialog={<OrderDialog order={instead} />}>{instead.verb} instead</DialogButton>
        )
      }
      onSubmit={({ duration }) => start(() => order.send(duration ? Number(duration) : undefined))}
    >
      <Sentences all={cost.data} />
      {order.timed && <Select label="How long" name="duration" options={durations} />}
    </Form>
  );
}

export function OrderDialog({ order }: { order: Order }) {
  return (
    <Dialog title={`${order.verb}: ${order.subject}`}>
      <AfterLogin>
        <Agreement order={order} />
      </AfterLogin>
    </Dialog>
  );
}
