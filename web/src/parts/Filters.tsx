// The controls above a list. Each keeps its value in the address.
import React, { type ReactNode, useEffect, useRef } from "react";
import { namesOf, useFleet } from "../state/fleet";
import { changeQuery, route } from "../state/route";
import { useStore } from "../state/store";
import { listed } from "../words/sentences";
import { type Options, Select } from "./Form";

const typingPause = 200;

export function Filter({ name, label, options }: { name: string; label: string; options: Options }) {
  const value = useStore(route).query[name] ?? "";
  return (
    <Select
      label={label}
      options={options}
      value={value}
      onChange={(next) => changeQuery({ [name]: next })}
    />
  );
}

function Search({ label }: { label: string }) {
  const box = useRef<HTMLInputElement>(null);
  const timer = useRef<number>();
  const search = useStore(route).query.search ?? "";
  useEffect(() => {
    if (box.current && document.activeElement !== box.current) box.current.value = search;
  }, [search]);
  useEffect(() => {
    const jump = (event: KeyboardEvent) => {
      if (event.key !== "/" || document.activeElement?.closest("input, dialog")) return;
      event.preventDefault();
      box.current?.focus();
    };
    document.addEventListener("keydown", jump);
    return () => {
      document.removeEventListener("keydown", jump);
      clearTimeout(timer.current);
    };
  }, []);
  const typed = () => {
    clearTimeout(timer.current);
    timer.current = window.setTimeout(() => changeQuery({ search: box.current?.value }), typingPause);
  };
  return (
    <input
      ref={box}
      type="search"
      aria-label={label}
      placeholder={label}
      aria-keyshortcuts="/"
      onChange={typed}
    />
  );
}

export function Filters({ what, children }: { what: string; children?: ReactNode }) {
  const { hosts } = useFleet();
  const only = useStore(route).query.host;
  const down = namesOf(hosts.filter((host) => host.problem && (!only || host.name === only)));
  const options: Options = [
    ["", "All hosts"],
    ...namesOf(hosts).map((name): Options[number] => [name, name]),
  ];
  return (
    <>
      <div className="filters">
        <Search label={`Search ${what}`} />
        {hosts.length > 1 && <Filter name="host" label="Host" options={options} />}
        {children}
      </div>
      {down.length > 0 && (
        <p className="note bad">
          The {what} of {listed(down)}{" "}
          {down.length > 1 ? "are missing, since those hosts are" : "are missing, since it is"} down.{" "}
          <a href="#/">The overview has more.</a>
        </p>
      )}
    </>
  );
}
