import React, { type FormEvent, type InputHTMLAttributes, type ReactNode } from "react";
import { Failure } from "./Empty";

export type Values = Record<string, string>;

interface FormProps {
  submit: string;
  busy?: boolean;
  error?: string;
  danger?: boolean;
  /** Buttons that stand before the one that submits. */
  others?: ReactNode;
  onSubmit(values: Values): void;
  children: ReactNode;
}

export function Form({ submit, busy, error, danger, others, onSubmit, children }: FormProps) {
  const send = (event: FormEvent<HTMLFormElement>) => {
    event.preventDefault();
    const entries = [...new FormData(event.currentTarget)];
    onSubmit(Object.fromEntries(entries.map(([name, value]) => [name, String(value)])));
  };
  return (
    <form onSubmit={send}>
      {children}
      <Failure error={error} />
      <div className="buttons">
        {others}
        <button type="submit" className={danger ? "danger" : "primary"} aria-disabled={busy}>
          {busy ? "Working…" : submit}
        </button>
      </div>
    </form>
  );
}

export function Input({ label, ...attributes }: { label: string } & InputHTMLAttributes<HTMLInputElement>) {
  return (
    <label>
      {label}
      <input required autoCapitalize="none" spellCheck={false} {...attributes} />
    </label>
  );
}

export type Options = [value: string, label: string][];

interface SelectProps {
  label: string;
  options: Options;
  name?: string;
  value?: string;
  onChange?(value: string): void;
}

export function Select({ label, options, onChange, ...attributes }: SelectProps) {
  return (
    <label>
      <span>{label}</span>
      <select aria-label={label} {...attributes} onChange={(event) => onChange?.(event.target.value)}>
        {options.map(([value, text]) => (
          <option key={value} value={value}>
            {text}
          </option>
        ))}
      </select>
    </label>
  );
}
