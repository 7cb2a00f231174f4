// Requests to `stoker web`. Paths are relative, so that a proxy can serve the page below any prefix.
import { createStore } from "../state/store";
import { type Field, text } from "./decode";

type Value = string | number | boolean | undefined;
export type Arguments = Record<string, Value | Value[]>;

const tokenKey = "stoker-login";
const longestRead = 90_000;

/** Counts the requests that were refused for want of a login. */
export const refusals = createStore(0);

export function keepToken(token: string | undefined) {
  if (token) localStorage.setItem(tokenKey, token);
  else localStorage.removeItem(tokenKey);
}

function encode(given: Arguments): URLSearchParams {
  const encoded = new URLSearchParams();
  for (const [name, values] of Object.entries(given)) {
    for (const value of [values].flat()) {
      if (value !== undefined && value !== false && value !== "") encoded.append(name, String(value));
    }
  }
  return encoded;
}

async function send<T>(path: string, options: RequestInit, report: Field<T>): Promise<T> {
  const token = localStorage.getItem(tokenKey);
  const headers: HeadersInit = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`api/${path}`, { ...options, headers }).catch(() => {
    throw new Error("`stoker web` does not answer; check that it still runs");
  });
  const root = new DOMParser().parseFromString(await response.text(), "application/xml").documentElement;
  if (response.status === 401) refusals.set(refusals.get() + 1);
  if (root.tagName === "report") return report([root]);
  throw new Error(
    root.tagName === "error" ? text([root]) : `the server answered with status ${response.status}`,
  );
}

export function read<T>(name: string, given: Arguments, report: Field<T>): Promise<T> {
  const patience = new AbortController();
  const timer = setTimeout(() => patience.abort(), longestRead);
  return send(`${name}?${encode(given)}`, { signal: patience.signal }, report).finally(() =>
    clearTimeout(timer),
  );
}

export function post<T>(name: string, given: Arguments, report: Field<T>): Promise<T> {
  return send(name, { method: "POST", body: encode(given) }, report);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
