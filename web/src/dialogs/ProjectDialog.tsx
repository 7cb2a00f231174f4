// Why a project is, or is not, asked for work; and the account there.
import React from "react";
import type { Project } from "../api/status";
import { hasServer, remove } from "../orders/projects";
import { Buttons } from "../parts/Buttons";
import { Fact } from "../parts/Marks";
import { moment, span } from "../words/times";
import { WhyDialog } from "./WhyDialog";

export function ProjectDialog({ host, project }: { host: string; project: Project }) {
  return (
    <WhyDialog title={`${project.name} on ${host}`} host={host} name={project.name}>
      {project.message && <p className="banner warn">{project.message}</p>}
      {hasServer(project) && (
        <>
          <dl className="facts">
            <Fact name="Account">{project.user || "–"}</Fact>
            <Fact name="Last contact">{moment(project.last_contact)}</Fact>
            <Fact name="Communication deferred">{span(project.wait_seconds)}</Fact>
            <Fact name="Address">{project.url}</Fact>
          </dl>
          <Buttons orders={[remove(host, project)]} />
        </>
      )}
    </WhyDialog>
  );
}
