// Light or dark: as the system says, until the user chooses the other.
import { createStore } from "./store";

type Theme = "light" | "dark";

const themeKey = "stoker-theme";
const systemIsDark = matchMedia("(prefers-color-scheme: dark)");

export const theme = createStore<Theme>("light");

function systemTheme(): Theme {
  return systemIsDark.matches ? "dark" : "light";
}

function applyTheme() {
  const now = (localStorage.getItem(themeKey) ?? systemTheme()) === "dark" ? "dark" : "light";
  document.documentElement.dataset.theme = now;
  theme.set(now);
}

export function switchTheme() {
  const other = theme.get() === "dark" ? "light" : "dark";
  if (other === systemTheme()) localStorage.removeItem(themeKey);
  else localStorage.setItem(themeKey, other);
  applyTheme();
}

export function startTheme() {
  systemIsDark.addEventListener("change", applyTheme);
  applyTheme();
}
