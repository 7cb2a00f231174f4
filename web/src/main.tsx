import React from "react";
import { render } from "react-dom";
import { App } from "./App";
import { startSession } from "./state/session";
import { startTheme } from "./state/theme";
import "./styles/index.css";

startTheme();
startSession();
// Not createRoot, which Ubuntu 22.04's React lacks.
render(<App />, document.getElementById("page"));
