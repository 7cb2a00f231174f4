import type { Card, Fleet, Host } from "../api/status";
import { model } from "./sentences";
import { moment, span } from "./times";

/** The model, and for one of several alike also its place on the bus. */
export function cardName(host: Host, card: Card): string {
  const alike = host.status?.cards.filter(({ name }) => name === card.name) ?? [];
  if (alike.length < 2) return model(card.name);
  const shared = !card.pci || alike.filter(({ pci }) => pci === card.pci).length > 1;
  return `${model(card.name)} (${shared ? card.id : card.pci.replace(/^0000:/, "")})`;
}

export function downSince(host: Host, fleet: Fleet): string {
  if (host.last_seen === undefined)
    return `It has not answered since this page's server started, ${moment(fleet.started)}.`;
  return `Down since ${moment(host.last_seen)}, for ${span(Math.round(fleet.now - host.last_seen))}.`;
}
