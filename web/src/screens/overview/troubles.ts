// What the user should look at, the worst first.
import { holesIn, idleGapsIn, lengthOf, mainReason } from "../../api/gaps";
import type { Card, Fleet, Host } from "../../api/status";
import type { Order } from "../../orders/order";
import { resume } from "../../orders/steering";
import { activityTarget } from "../../orders/targets";
import { isUp, type LiveHost } from "../../state/fleet";
import { linkTo } from "../../state/route";
import { cardName, downSince } from "../../words/hosts";
import { countOf, degrees } from "../../words/quantities";
import { model, sentence } from "../../words/sentences";
import { cardState, faultOf, idleReason, isHot } from "../../words/states";
import { hour, moment, span } from "../../words/times";
import type { LastDay, Past, Pasts } from "./lastDay";

export interface Trouble {
  tone: "bad" | "warn";
  title: string;
  text: string;
  link?: { label: string; to: string };
  order?: Order;
}

const bareReason = (reason: string) => reason.replace(/^idle, because /i, "");

function cardTroubles(host: LiveHost, card: Card, past?: LastDay): Trouble[] {
  const name = `The ${cardName(host, card)} in ${host.name}`;
  const link = { label: "See the card", to: linkTo("card", { host: host.name, id: card.id }) };
  const troubles: Trouble[] = [];
  const fault = faultOf(card);
  const { word } = cardState(card);
  const idle = idleGapsIn(past?.cards.find(({ id }) => id === card.id)?.spans ?? []);
  const allSuspended = host.status.computing.paused || host.status.gpus.paused;
  if (fault) {
    troubles.push({ tone: "bad", title: `${name} is in trouble`, text: sentence(fault), link });
  } else if (word === "Idle" || (word === "Suspended" && !allSuspended)) {
    const text = sentence(bareReason(idleReason(card)));
    troubles.push({ tone: "warn", title: `${name} is ${word.toLowerCase()}`, text, link });
  } else if (word === "Running" && lengthOf(idle) >= hour) {
    const text = sentence(`the main reason: ${mainReason(idle)}`);
    troubles.push({
      tone: "warn",
      title: `${name} stood idle for ${span(lengthOf(idle))} of the last day`,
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

function failures(host: string, { done, failed }: LastDay): Trouble[] {
  if (failed === 0) return [];
  const title = `${countOf(failed, "task")} failed on ${host} in the last day`;
  const text = `In that time, ${countOf(done, "task was", "tasks were")} done.`;
  const link = { label: "See why", to: linkTo("history", { host, outcome: "failed", hours: "24" }) };
  return [{ tone: failed > done ? "bad" : "warn", title, text, link }];
}

function missingCards({ name: host, status }: LiveHost, { cards }: LastDay): Trouble[] {
  return cards
    .filter((card) => !status.cards.some(({ id }) => id === card.id))
    .map(({ id, name, spans }) => ({
      tone: "bad",
      title: `The ${model(name)} (${id}) is missing from ${host}`,
      text: `It was last seen ${moment(spans[spans.length - 1]?.to)}. \`stoker doctor\` there looks for the cause.`,
    }));
}

function downtime(host: string, { cards, since }: LastDay): Trouble[] {
  const holes = holesIn(cards, since).sort((a, b) => b.seconds - a.seconds);
  const [longest] = holes;
  if (!longest || lengthOf(holes) < hour) return [];
  const title = `${host} was not running for ${span(lengthOf(holes))} of the last day`;
  const time = `from ${moment(longest.from)} to ${moment(longest.from + longest.seconds)}`;
  const text = `It was off, or Stoker was stopped or had no card, ${holes.length > 1 ? "longest " : ""}${time}.`;
  return [{ tone: "warn", title, text }];
}

function stuckTransfers(host: string, count = 0): Trouble[] {
  if (count === 0) return [];
  const title = `${countOf(count, "transfer is", "transfers are")} stuck on ${host}`;
  const link = { label: "See the transfers", to: linkTo("transfers", { host }) };
  return [{ tone: "warn", title, text: "The host keeps trying.", link }];
}

function outage(host: Host, fleet: Fleet): Trouble {
  const { name, last_seen } = host;
  if (last_seen === undefined) return { tone: "bad", title: `${name} is down`, text: downSince(host, fleet) };
  const text = `It last answered ${span(Math.round(fleet.now - last_seen))} ago.`;
  return { tone: "bad", title: `${name} has been down since ${moment(last_seen)}`, text };
}

function hostTroubles(host: Host, fleet: Fleet, past?: Past): Trouble[] {
  if (host.problem) return [outage(host, fleet)];
  if (!isUp(host)) return [];
  const day = past?.lastDay;
  return [
    ...suspensions(host),
    ...(day ? [...missingCards(host, day), ...downtime(host.name, day)] : []),
    ...host.status.cards.flatMap((card) => cardTroubles(host, card, day)),
    ...(day ? failures(host.name, day) : []),
    ...stuckTransfers(host.name, past?.stuckTransfers),
    ...projectTroubles(host),
  ];
}

export function findTroubles(fleet: Fleet, past?: Pasts): Trouble[] {
  const downFirst = [...fleet.hosts].sort((a, b) => +!a.problem - +!b.problem);
  const all = downFirst.flatMap((host) => hostTroubles(host, fleet, past?.get(host.name)));
  return all.sort((a, b) => +(b.tone === "bad") - +(a.tone === "bad"));
}
