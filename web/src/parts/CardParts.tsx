// What a card's tile and its own screen both show.
import React, { type ReactNode } from "react";
import type { Card } from "../api/status";
import { WhyDialog } from "../dialogs/WhyDialog";
import { drain, resume, suspend } from "../orders/steering";
import { cardTarget } from "../orders/targets";
import type { LiveHost } from "../state/fleet";
import { degrees, percent, watts } from "../words/quantities";
import { capitalised, sentence } from "../words/sentences";
import { faultOf, idleReason, isHot } from "../words/states";
import { Buttons } from "./Buttons";
import { Fact } from "./Marks";
import { Prose } from "./Prose";
import { RunningTasks } from "./RunningTasks";

interface CardProps {
  host: LiveHost;
  card: Card;
}

export function CardGauges({ card, children }: { card: Card; children?: ReactNode }) {
  const { temperature_celsius, power_watts, utilisation } = card;
  const readings = [temperature_celsius, power_watts, utilisation];
  if (readings.every((value) => value === undefined)) return <p className="faint">It has no sensors.</p>;
  return (
    <dl className="gauges">
      <Fact name="Temperature" tone={isHot(card) ? "bad" : undefined}>
        {degrees(temperature_celsius)}
      </Fact>
      <Fact name="Power">{watts(power_watts)}</Fact>
      <Fact name="Load">{percent(utilisation)}</Fact>
      {children}
    </dl>
  );
}

/** Its tasks, or why it has none. */
export function CardWork({ host, card, most }: CardProps & { most: number }) {
  const tasks = host.status.tasks.filter((task) => task.cards.includes(card.id));
  const reason = faultOf(card) ?? (card.cause === "running" ? card.pause : idleReason(card));
  return (
    <>
      {reason && (
        <p>
          <Prose text={sentence(reason)} />{" "}
          <span className="faint">{card.cause !== "idle" && <Prose text={card.meaning} />}</span>
        </p>
      )}
      <RunningTasks host={host.name} tasks={tasks} most={most} />
    </>
  );
}

export function CardButtons({ host, card }: CardProps) {
  const target = cardTarget(host, card);
  const dialog = <WhyDialog title={capitalised(target.subject)} host={host.name} name={card.id} />;
  const { computing, gpus } = host.status;
  const obstacle = gpus.paused
    ? `${computing.paused ? "computing" : "GPU computing"} on ${host.name}`
    : undefined;
  const orders = card.pause ? [resume(target, obstacle)] : [suspend(target), drain(target)];
  return <Buttons why={{ about: target.subject, dialog }} orders={orders} />;
}
