import React from "react";
import { LoginDialog } from "../dialogs/LoginDialog";
import { linkTo, route } from "../state/route";
import { logOut, session } from "../state/session";
import { useStore } from "../state/store";
import { switchTheme, theme } from "../state/theme";
import { capitalised } from "../words/sentences";
import { DialogButton } from "./Dialog";

const screens = ["", "tasks", "history", "projects", "batches", "transfers", "log"];

export function Header() {
  const { screen } = useStore(route);
  const visitor = useStore(session);
  const otherLook = useStore(theme) === "dark" ? "Light" : "Dark";
  const current = screen === "card" ? "" : screen;
  return (
    <header className="top">
      <button type="button" className="skip" onClick={() => document.querySelector("main")?.focus()}>
        Skip to the content
      </button>
      <a className="brand" href="#/">
        <img src="icon.svg" alt="" />
        Stoker
      </a>
      {visitor?.demo_project && <span className="badge calm">Demo</span>}
      <nav aria-label="Screens">
        {visitor?.may_watch &&
          screens.map((name) => (
            <a key={name} href={linkTo(name)} aria-current={name === current ? "page" : undefined}>
              {capitalised(name || "overview")}
            </a>
          ))}
      </nav>
      <div className="buttons">
        <button type="button" className="quiet" onClick={switchTheme}>
          {otherLook} look
        </button>
        {visitor?.logged_in ? (
          <button type="button" className="quiet" onClick={logOut}>
            Log out
          </button>
        ) : (
          visitor?.may_watch && <DialogButton dialog={<LoginDialog />}>Log in</DialogButton>
        )}
      </div>
    </header>
  );
}
