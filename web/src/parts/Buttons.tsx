// The buttons beside a host, a card or a row.
import React, { type ReactElement } from "react";
import { OrderDialog } from "../dialogs/OrderDialog";
import type { Order } from "../orders/order";
import { DialogButton } from "./Dialog";

interface ButtonsProps {
  /** The dialog behind "Why?", and what it is about. */
  why?: { about: string; dialog: ReactElement; label?: string };
  orders?: Order[];
}

export function Buttons({ why, orders = [] }: ButtonsProps) {
  return (
    <div className="buttons small">
      {why && (
        <DialogButton label={`${why.label ?? "Why?"} ${why.about}`} dialog={why.dialog}>
          {why.label ?? "Why?"}
        </DialogButton>
      )}
      {orders.map((order, place) => (
        <DialogButton
          // biome-ignore lint/suspicious/noArrayIndexKey: "Resume" takes the place of "Suspend", and its focus.
          key={place}
          label={`${order.verb} ${order.subject}`}
          dialog={<OrderDialog order={order} />}
        >
          {order.verb}
        </DialogButton>
      ))}
    </div>
  );
}
