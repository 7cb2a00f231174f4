// What the user should look at, the worst first.
import type { Card, Fleet, Host } from "../../api/status";
import type { Order } from "../../orders/order";
import { resume } from "../../orders/steering";
import { activityTarget } from "../../orders/targets";
import { isUp, type LiveHost } from "../../state/fleet";
import { linkTo } from "../../state/route";
import { cardName, downSince } from "../../words/hosts";
import { countOf, degrees, sum } from "../../words/quantities";
import { sentence } from "../../words/sentences";
import { cardState, faultOf, idleReason, isHot } from "../../words/states";
import { hour, moment, span } from "../../words/times";
import type { LastDay, LastDays } from "./lastDay";

export interface Trouble {
  tone: "bad" | "warn";
  title: string;
  text: string;
  link?: { label: string; to: string };
  order?: Order;
}

/** The time that the card has stood idle in the last day, and the reason for the longest stretch. */
function idleness(card: Card, past?: LastDay): { seconds: number; reason: string } {
  const gaps = past?.cards.find(({ id }) => id === card.id)?.spans.filter(({ busy }) => !busy) ?? [];
  const [longest] = gaps.sort((a, b) => b.to - b.from - (a.to - a.from));
  return { seconds: sum(gaps.map(({ from, to }) => to - from)) ?? 0, reason: longest?.reason ?? "" };
}

const bareReason = (reason: string) => reason.replace(/^idle, because /i, "");

function cardTroubles(host: LiveHost, card: Card, past?: LastDay): Trouble[] {
  const name = `The ${cardName(host, card)} in ${host.name}`;
  const link = { label: "See the card", to: linkTo("card", { host: host.name, id: card.id }) };
  const troubles: Trouble[] = [];
  const fault = faultOf(card);
  const { word } = cardState(card);
  const idle = idleness(card, past);
  const allSuspended = host.status.computing.paused || host.status.gpus.paused;
  if (fault) {
    troubles.push({ tone: "bad", title: `${name} is in trouble`, text: sentence(fault), link });
  } else if (word === "Idle" || (word === "Suspended" && !allSuspended)) {
    const text = sentence(bareReason(idleReason(card)));
    troubles.push({ tone: "warn", title: `${name} is ${word.toLowerCase()}`, text, link });
  } else if (word === "Running" && idle.seconds >= hour) {
    const text = sentence(`the main reason: ${bareReason(idle.reason)}`);
    troubles.push({
      tone: "warn",
      title: `${name} stood idle for ${span(idle.seconds)} of the last day`,
      text,
      link,
    });
  }
  if (isHot(card)) {
    const text = `It is at ${degrees(card.temperature_celsius)}. Check its fans and the air around it.`;
    troubles.push({ tone: "warn", title: `${name} is hot`, text, link });
  }
  return troubles;
}

function suspensions({ name, status: { computing, gpus, network } }: LiveHost): Trouble[] {
  const parts = [
    ["host", "Computing", computing],
    ["gpus", "GPU computing", gpus],
    ["network", "Network activity", network],
  ] as const;
  return parts
    .filter(([key, , { paused, reason }]) => paused && (key !== "gpus" || reason !== computing.reason))
    .map(([key, subject, { reason, mode }]) => ({
      tone: "warn",
      title: `${subject} is suspended on ${name}`,
      text: sentence(reason),
      order: mode === "never" ? resume(activityTarget(name, key)) : undefined,
    }));
}

function projectTroubles({ name: host, status }: LiveHost): Trouble[] {
  return status.projects
    .filter((project) => project.message && !project.paused)
    .map(({ name, message }) => ({
      tone: "warn",
      title: `${name} has a message for ${host}`,
      text: sentence(message),
      link: { label: "See the project", to: linkTo("projects", { host, search: name }) },
    }));
}

function pastTroubles(host: string, { done, failed, stuckTransfers }: LastDay): Trouble[] {
  const failures: Trouble = {
    tone: failed > done ? "bad" : "warn",
    title: `${countOf(failed, "task")} failed on ${host} in the last day`,
    text: `In that time, ${countOf(done, "task was", "tasks were")} done.`,
    link: { label: "See why", to: linkTo("history", { host, outcome: "failed", hours: "24" }) },
  };
  const stuck: Trouble = {
    tone: "warn",
    title: `${countOf(stuckTransfers, "transfer is", "transfers are")} stuck on ${host}`,
    text: "The host keeps trying.",
    link: { label: "See the transfers", to: linkTo("transfers", { host }) },
  };
  return [...(failed > 0 ? [failures] : []), ...(stuckTransfers > 0 ? [stuck] : [])];
}

function outage(host: Host, fleet: Fleet): Trouble {
  const { name, last_seen } = host;
  if (last_seen === undefined) return { tone: "bad", title: `${name} is down`, text: downSince(host, fleet) };
  const text = `It last answered ${span(Math.round(fleet.now - last_seen))} ago.`;
  return { tone: "bad", title: `${name} has been down since ${moment(last_seen)}`, text };
}

function hostTroubles(host: Host, fleet: Fleet, past?: LastDay): Trouble[] {
  if (host.problem) return [outage(host, fleet)];
  if (!isUp(host)) return [];
  return [
    ...suspensions(host),
    ...host.status.cards.flatMap((card) => cardTroubles(host, card, past)),
    ...(past ? pastTroubles(host.name, past) : []),
    ...projectTroubles(host),
  ];
}

export function findTroubles(fleet: Fleet, past?: LastDays): Trouble[] {
  const downFirst = [...fleet.hosts].sort((a, b) => +!a.problem - +!b.problem);
  const all = downFirst.flatMap((host) => hostTroubles(host, fleet, past?.get(host.name)));
  return all.sort((a, b) => +(b.tone === "bad") - +(a.tone === "bad"));
}
