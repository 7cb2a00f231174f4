import React, { useEffect } from "react";
import { OpenDialog } from "./parts/Dialog";
import { Empty, Failure, Loading } from "./parts/Empty";
import { Header } from "./parts/Header";
import { LoginForm } from "./parts/LoginForm";
import { Batches } from "./screens/Batches";
import { CardScreen } from "./screens/card/CardScreen";
import { History } from "./screens/History";
import { Log } from "./screens/Log";
import { Overview } from "./screens/overview/Overview";
import { Projects } from "./screens/Projects";
import { Tasks } from "./screens/Tasks";
import { Transfers } from "./screens/Transfers";
import { FleetContext, useFleetPoll } from "./state/fleet";
import { route } from "./state/route";
import { linkFailure, session } from "./state/session";
import { useStore } from "./state/store";
import { moment } from "./words/times";

const screens: Record<string, () => JSX.Element> = {
  "": Overview,
  card: CardScreen,
  tasks: Tasks,
  history: History,
  projects: Projects,
  batches: Batches,
  transfers: Transfers,
  log: Log,
};

function Lost() {
  return (
    <Empty title="There is no such screen">
      <a href="#/">Go to the overview.</a>
    </Empty>
  );
}

function Silence({ since }: { since?: number }) {
  return (
    <p className="banner bad" role="alert">
      <strong>The page has lost touch with its server.</strong>{" "}
      {since !== undefined && `What you see is from ${moment(since)}. `}
      Check that <code>stoker web</code> still runs; the page keeps trying.
    </p>
  );
}

function Watching() {
  const { screen } = useStore(route);
  const { data: fleet, error } = useFleetPoll();
  const Screen = Object.keys(screens).includes(screen) ? (screens[screen] ?? Lost) : Lost;
  const down = fleet?.hosts.filter((host) => host.problem).length ?? 0;
  useEffect(() => {
    document.title = down > 0 ? `${down} down · Stoker` : "Stoker";
  }, [down]);

  if (!fleet) return error ? <Silence /> : <Loading />;
  return (
    <FleetContext.Provider value={fleet}>
      {error && <Silence since={fleet.now} />}
      <Screen />
      <OpenDialog />
    </FleetContext.Provider>
  );
}

export function App() {
  const visitor = useStore(session);
  const failure = useStore(linkFailure);
  return (
    <>
      <Header />
      <main tabIndex={-1}>
        <Failure error={failure && `the link has not logged you in: ${failure}`} />
        {visitor?.may_watch === false ? (
          <section className="panel gate">
            <h1>Log in</h1>
            <LoginForm purpose="This page shows nothing without its password." />
          </section>
        ) : (
          visitor && <Watching />
        )}
      </main>
    </>
  );
}
