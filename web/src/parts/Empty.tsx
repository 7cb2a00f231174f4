// What stands in place of content: while it loads, if there is none, and if it cannot be had.
import React, { type ReactNode } from "react";
import { sentence } from "../words/sentences";
import { Prose } from "./Prose";

export function Empty({ title, children }: { title: string; children: ReactNode }) {
  return (
    <div className="empty">
      <strong>{title}</strong>
      <p>{children}</p>
    </div>
  );
}

export function Loading() {
  return <p className="empty faint">Loading…</p>;
}

export function Failure({ error }: { error?: string }) {
  if (!error) return null;
  return (
    <p className="banner bad" role="alert">
      <Prose text={sentence(error)} />
    </p>
  );
}
