// Numbers as people read them. What is unknown is a dash.

const unknown = "–";

function rounded(value: number, digits = 0): string {
  return value.toLocaleString("en", { maximumFractionDigits: digits });
}

function known(format: (value: number) => string) {
  return (value: number | undefined) => (value === undefined ? unknown : format(value));
}

/** In the largest of `units` that leaves at least 1. Each is `step` times the one before. */
function scaled(value: number, step: number, units: string[]): string {
  const power = Math.min(Math.max(Math.floor(Math.log(value) / Math.log(step)), 0), units.length - 1);
  const amount = value / step ** power;
  return `${rounded(amount, amount < 1 ? 2 : amount < 100 ? 1 : 0)} ${units[power]}`;
}

export const whole = known((value) => rounded(value));
export const percent = known((share) => `${rounded(Math.floor(100 * share + 1e-6))}%`);
export const degrees = known((value) => `${rounded(value)} °C`);
export const watts = known((value) => `${rounded(value)} W`);
export const bytes = known((count) => scaled(count, 1024, ["B", "KiB", "MiB", "GiB", "TiB"]));

/** In the unit of an electricity bill, from 1 Wh on. */
export function energy(joules: number | undefined, estimated = false): string {
  if (joules === undefined) return unknown;
  const amount =
    joules < 3600
      ? `${rounded(joules, joules < 10 ? 1 : 0)} J`
      : scaled(joules / 3600, 1000, ["Wh", "kWh", "MWh"]);
  return `${estimated ? "~" : ""}${amount}`;
}

export function countOf(count: number, one: string, several = `${one}s`): string {
  return `${rounded(count)} ${count === 1 ? one : several}`;
}

/** Unknown only if every part is. */
export function sum(values: (number | undefined)[]): number | undefined {
  const given = values.filter((value): value is number => value !== undefined);
  return given.length > 0 ? given.reduce((a, b) => a + b) : undefined;
}
