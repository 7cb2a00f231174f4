// One dialog at a time. The browser's own element traps the focus, closes on Escape, and gives the focus back.
import React, { type ReactElement, type ReactNode, useEffect, useLayoutEffect, useRef } from "react";
import { route } from "../state/route";
import { createStore, useStore } from "../state/store";

const shown = createStore<{ key: number; dialog: ReactElement } | undefined>(undefined);
let opened = 0;

export const openDialog = (dialog: ReactElement) => shown.set({ key: ++opened, dialog });
export const closeDialog = () => shown.set(undefined);

/** Stands outside the lists, so that a dialog outlasts the row that opened it. */
export function OpenDialog() {
  const now = useStore(shown);
  useEffect(() => route.subscribe(closeDialog), []);
  return <React.Fragment key={now?.key}>{now?.dialog}</React.Fragment>;
}

export function Dialog({ title, children }: { title: string; children: ReactNode }) {
  const element = useRef<HTMLDialogElement>(null);
  useLayoutEffect(() => {
    const dialog = element.current;
    dialog?.showModal();
    dialog?.querySelector<HTMLElement>("input")?.focus();
    dialog?.addEventListener("close", closeDialog);
    return () => {
      dialog?.removeEventListener("close", closeDialog);
      dialog?.close();
    };
  }, []);
  return (
    <dialog ref={element} aria-labelledby="dialog-title">
      <header>
        <h2 id="dialog-title">{title}</h2>
        <button type="button" className="quiet" onClick={closeDialog}>
          Close
        </button>
      </header>
      {children}
    </dialog>
  );
}

interface ButtonProps {
  dialog: ReactElement;
  children: ReactNode;
  className?: string;
  /** For those who cannot see what the button stands beside. */
  label?: string;
}

export function DialogButton({ dialog, children, className, label }: ButtonProps) {
  return (
    <button type="button" className={className} aria-label={label} onClick={() => openDialog(dialog)}>
      {children}
    </button>
  );
}
