import React, { useEffect } from "react";
import { closeDialog, Dialog } from "../parts/Dialog";
import { LoginForm } from "../parts/LoginForm";
import { session } from "../state/session";
import { useStore } from "../state/store";

export function LoginDialog() {
  const done = useStore(session)?.logged_in;
  useEffect(() => {
    if (done) closeDialog();
  }, [done]);
  return (
    <Dialog title="Log in">
      <LoginForm purpose="Steering, and what failed tasks wrote, need the page's password." />
    </Dialog>
  );
}
