// Attaching a project, and joining an account manager.
import React, { type ReactNode, useState } from "react";
import { record, text } from "../api/decode";
import { post } from "../api/request";
import { Dialog } from "../parts/Dialog";
import { Failure } from "../parts/Empty";
import { Form, Input, Select } from "../parts/Form";
import { AfterLogin } from "../parts/LoginForm";
import { useAction } from "../state/action";
import { namesOf, useLiveHosts } from "../state/fleet";
import { session } from "../state/session";

interface JoinProps {
  verb: string;
  operation: string;
  /** Leave it out to have the user choose. */
  host?: string;
  cost: string;
  done(host: string, name: string): string;
  children: ReactNode;
}

function JoinForm({ verb, operation, host, cost, done, children }: JoinProps) {
  const hosts = namesOf(useLiveHosts(host));
  const { start, outcome, ...state } = useAction<string>();
  if (outcome) return <p className="banner good">{outcome}</p>;
  if (hosts.length === 0) return <Failure error="no host is up; the overview says why" />;
  const send = async (values: Record<string, string>) =>
    done(values.host ?? "", (await post(operation, values, record({ name: text }))).name);
  return (
    <Form submit={verb} {...state} onSubmit={(values) => start(() => send(values))}>
      <Select label="Host" name="host" options={hosts.map((name) => [name, name])} />
      {children}
      <p className="cost">{cost}</p>
    </Form>
  );
}

export function AttachDialog({ host }: { host?: string }) {
  const [withKey, setWithKey] = useState(false);
  const demo = session.get()?.demo_project;
  return (
    <Dialog title="Attach a project">
      <AfterLogin>
        <JoinForm
          verb="Attach"
          operation="attach"
          host={host}
          cost="The host will download this project's programs and run them, using your electricity and bandwidth. The project shares the host with the others by its resource share. No work is lost."
          done={(on, name) => `${on} is attached to ${name}.`}
        >
          <Input label="The project's address" name="url" inputMode="url" defaultValue={demo} />
          {withKey ? (
            <Input key="key" label="Account key" name="key" type="password" autoComplete="off" />
          ) : (
            <>
              <Input label="E-mail address" name="email" inputMode="email" />
              <Input label="Password at the project" name="password" type="password" autoComplete="off" />
            </>
          )}
          <p className="faint">
            {demo
              ? "The demo's project takes any login."
              : "Make the account on the project's web site first."}{" "}
            <button type="button" className="link" onClick={() => setWithKey(!withKey)}>
              {withKey ? "Use an e-mail address instead" : "Use an account key instead"}
            </button>
          </p>
        </JoinForm>
      </AfterLogin>
    </Dialog>
  );
}

export function ManagerDialog({ host }: { host: string }) {
  return (
    <Dialog title="Join an account manager">
      <AfterLogin>
        <JoinForm
          verb="Join"
          operation="join_manager"
          host={host}
          cost="From now on the manager decides which projects this host works for. It can attach projects, whose programs the host then runs, and remove projects with their tasks."
          done={(on) => `${on} has joined, and follows the manager's orders.`}
        >
          <Input label="The manager's address" name="url" inputMode="url" />
          <Input label="Name or e-mail address" name="name" />
          <Input label="Password at the manager" name="password" type="password" autoComplete="off" />
        </JoinForm>
      </AfterLogin>
    </Dialog>
  );
}
