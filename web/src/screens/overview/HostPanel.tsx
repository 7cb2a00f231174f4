// One host on the overview.
import React from "react";
import type { Host } from "../../api/status";
import { AttachDialog } from "../../dialogs/JoinDialogs";
import { hasServer } from "../../orders/projects";
import { drain, resume, suspend } from "../../orders/steering";
import { activityTarget } from "../../orders/targets";
import { Buttons } from "../../parts/Buttons";
import { DialogButton } from "../../parts/Dialog";
import { Badge } from "../../parts/Marks";
import { Prose } from "../../parts/Prose";
import { RunningTasks } from "../../parts/RunningTasks";
import { isUp, type LiveHost, useFleet } from "../../state/fleet";
import { linkTo } from "../../state/route";
import { cardName, downSince } from "../../words/hosts";
import { listed, sentence } from "../../words/sentences";
import { type State, taskCounts } from "../../words/states";
import { day, moment } from "../../words/times";
import { CardTile } from "./CardTile";
import type { LastDay } from "./lastDay";

function hostState(host: Host): State {
  if (host.problem) return { word: "Down", tone: "bad" };
  if (!host.status) return { word: "Connecting", tone: "calm" };
  const { paused, draining } = host.status.computing;
  if (draining && host.status.tasks.length > 0) return { word: "Draining", tone: "warn" };
  return paused ? { word: "Suspended", tone: "warn" } : { word: "Up", tone: "good" };
}

function Down({ host }: { host: Host }) {
  const cards = host.status?.cards.map((card) => cardName(host, card)) ?? [];
  return (
    <>
      <p>
        <strong>{downSince(host, useFleet())}</strong> {cards.length > 0 && `It had: ${listed(cards)}.`}
      </p>
      <p className="faint">
        <Prose text={sentence(host.problem)} />
      </p>
    </>
  );
}

function Work({ host }: { host: LiveHost }) {
  const { now } = useFleet();
  const { projects } = host.status;
  const notices = host.notices.messages.filter(({ time }) => time > now - day).slice(-2);
  return (
    <footer>
      {projects.length === 0 && (
        <p>
          This host has no work.{" "}
          <DialogButton className="link" dialog={<AttachDialog host={host.name} />}>
            Attach a project
          </DialogButton>
        </p>
      )}
      {projects.map((project) => (
        <p key={project.url}>
          <a href={linkTo(hasServer(project) ? "projects" : "batches", { host: host.name })}>
            {hasServer(project) ? project.name : "Your batches"}
          </a>{" "}
          {taskCounts(project)}
        </p>
      ))}
      {notices.map(({ number, time, project, text }) => (
        <p key={number} className="notice">
          <a href={linkTo("log", { host: host.name, notices: "1" })}>Notice, {moment(time)}</a>{" "}
          {project && `${project}: `}
          <Prose text={text} />
        </p>
      ))}
    </footer>
  );
}

function Up({ host, past }: { host: LiveHost; past?: LastDay }) {
  const { cards, tasks } = host.status;
  const onCpus = tasks.filter((task) => task.cards.length === 0);
  return (
    <>
      {cards.length === 0 && (
        <p className="faint">
          It has no cards. If it should, <code>stoker doctor</code> there looks for the cause.
        </p>
      )}
      <div className="tiles">
        {cards.map((card) => (
          <CardTile key={card.id} host={host} card={card} past={past} />
        ))}
        {onCpus.length > 0 && (
          <article className="tile">
            <header>
              <h4>CPUs</h4>
            </header>
            <RunningTasks host={host.name} tasks={onCpus} most={4} />
          </article>
        )}
      </div>
      <Work host={host} />
    </>
  );
}

/** Hosts stand side by side as far as their tiles fit. */
function widthFor(host: Host) {
  const tileWidth = 290;
  const onCpus = host.status?.tasks.some((task) => task.cards.length === 0);
  const tiles = isUp(host) ? Math.max(host.status.cards.length + (onCpus ? 1 : 0), 1) : 1;
  return { flex: `${tiles} 1 ${tiles * tileWidth + 26}px` };
}

export function HostPanel({ host, past }: { host: Host; past?: LastDay }) {
  const target = activityTarget(host.name, "host");
  const stopped = host.status?.computing.mode === "never";
  return (
    <section
      className={`panel host${host.problem ? " down" : ""}`}
      aria-label={host.name}
      style={widthFor(host)}
    >
      <header>
        <h3 title={host.where}>{host.name}</h3>
        <Badge {...hostState(host)} />
        {isUp(host) && <Buttons orders={stopped ? [resume(target)] : [suspend(target), drain(target)]} />}
      </header>
      {isUp(host) && <Up host={host} past={past} />}
      {host.problem && <Down host={host} />}
    </section>
  );
}
