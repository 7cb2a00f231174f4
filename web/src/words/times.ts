// Spans and dates as people read them, in the browser's time zone. All are in seconds.

export const minute = 60;
export const hour = 60 * minute;
export const day = 24 * hour;

/** "12 s", "3 min 20 s", "2 h 5 min", "3 d 4 h". */
export function span(seconds: number | undefined): string {
  if (seconds === undefined) return "–";
  if (seconds < 9.95) return `${Number(Math.max(seconds, 0).toFixed(1))} s`;
  const all = Math.round(seconds);
  const pair = (large: number, name: string, small: number, smallName: string) => {
    const rest = Math.floor((all % large) / small);
    return `${Math.floor(all / large)} ${name}${rest > 0 ? ` ${rest} ${smallName}` : ""}`;
  };
  if (all < minute) return `${all} s`;
  if (all < hour) return pair(minute, "min", 1, "s");
  return all < day ? pair(hour, "h", minute, "min") : pair(day, "d", hour, "h");
}

// Making a format costs far more than using one.
const minutes = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit" });
const seconds = new Intl.DateTimeFormat("en-GB", { hour: "2-digit", minute: "2-digit", second: "2-digit" });
const days = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short" });
const years = new Intl.DateTimeFormat("en-GB", { day: "numeric", month: "short", year: "numeric" });

export const clock = (time: number, exact = false) => (exact ? seconds : minutes).format(1000 * time);
export const date = (time: number) => days.format(1000 * time);

/** The midnight that began today, or that of some days later. */
export function midnight(daysLater = 0): number {
  const today = new Date();
  return new Date(today.getFullYear(), today.getMonth(), today.getDate() + daysLater).getTime() / 1000;
}

/** "today 14:05", "yesterday 23:10", "3 Jan 08:00". */
export function moment(time: number | undefined, exact = false): string {
  if (time === undefined) return "–";
  const near = ["yesterday", "today", "tomorrow"].find(
    (_, at) => time >= midnight(at - 1) && time < midnight(at),
  );
  const far = Math.abs(time - midnight()) > 180 * day ? years.format(1000 * time) : date(time);
  return `${near ?? far} ${clock(time, exact)}`;
}
