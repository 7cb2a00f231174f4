import React, { type ReactNode } from "react";
import { useAction } from "../state/action";
import { logIn, session } from "../state/session";
import { useStore } from "../state/store";
import { Form, Input } from "./Form";

export function LoginForm({ purpose }: { purpose: string }) {
  const place = useStore(session)?.password_place;
  const { start, ...state } = useAction();
  return (
    <Form submit="Log in" {...state} onSubmit={({ password = "" }) => start(() => logIn(password))}>
      <p>
        {purpose} {place ? "It is in " : "Unless you named another file, it is in "}
        <code>{place || "~/.config/stoker/web_password"}</code>, on the machine that runs{" "}
        <code>stoker web</code>.
      </p>
      <Input label="The page's password" name="password" type="password" autoComplete="current-password" />
    </Form>
  );
}

/** Shows its children once the user has logged in, and the form until then. */
export function AfterLogin({ purpose, children }: { purpose?: string; children: ReactNode }) {
  if (!useStore(session)?.logged_in)
    return <LoginForm purpose={purpose ?? "Steering needs the page's password."} />;
  return <>{children}</>;
}
