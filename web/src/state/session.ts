// Whether this browser has logged in, and what it may do without.
import { type Decoded, flag, record, text } from "../api/decode";
import { keepToken, messageOf, post, read, refusals } from "../api/request";
import { followAddress } from "./route";
import { createStore } from "./store";

const report = record({ logged_in: flag, may_watch: flag, password_place: text, demo_project: text });

export const session = createStore<Decoded<typeof report> | undefined>(undefined);

/** Why the link that this page was opened with has not logged it in. */
export const linkFailure = createStore<string | undefined>(undefined);

async function readSession() {
  try {
    session.set(await read("session", {}, report));
  } catch {
    setTimeout(readSession, 2000);
  }
}

export async function logIn(password: string) {
  keepToken((await post("login", { password }, record({ token: text }))).token);
  linkFailure.set(undefined);
  await readSession();
}

export async function logOut() {
  const told = post("logout", {}, report);
  keepToken(undefined);
  await told.catch(() => undefined);
  await readSession();
}

/** The link that `stoker web` prints has the password behind `#`, a part that browsers send to nobody. */
async function takeLoginLink() {
  const password = new URLSearchParams(location.hash.slice(1)).get("login");
  if (password === null) return readSession();
  history.replaceState(null, "", "#/");
  followAddress();
  await logIn(password).catch((error) => {
    linkFailure.set(messageOf(error));
    return readSession();
  });
}

export function startSession() {
  refusals.subscribe(readSession);
  window.addEventListener("storage", readSession);
  window.addEventListener("hashchange", () => location.hash.startsWith("#login=") && takeLoginLink());
  takeLoginLink();
}
