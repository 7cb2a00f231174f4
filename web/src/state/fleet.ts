// Every host's status, which all screens share.
import { createContext, useContext } from "react";
import { read } from "../api/request";
import { type Fleet, fleet, type Host, type Status } from "../api/status";
import { usePoll } from "./poll";

export type LiveHost = Host & { status: Status };

export const FleetContext = createContext<Fleet>({ now: 0, started: 0, hosts: [] });

export const useFleetPoll = () => usePoll("hosts", () => read("hosts", {}, fleet));
export const useFleet = () => useContext(FleetContext);

export function isUp(host: Host): host is LiveHost {
  return !host.problem && host.status !== undefined;
}

/** Those that are up. With `only`, just the one of that name. */
export function useLiveHosts(only?: string): LiveHost[] {
  return useFleet()
    .hosts.filter(isUp)
    .filter((host) => !only || host.name === only);
}

export const namesOf = (hosts: Host[]) => hosts.map((host) => host.name);

/** Lists name a project, and some orders need its URL. */
export function projectOf(hosts: Host[], row: { host: string; project: string }) {
  return hosts
    .find((host) => host.name === row.host)
    ?.status?.projects.find(({ name }) => name === row.project);
}
