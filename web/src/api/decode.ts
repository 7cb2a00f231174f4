// Replies are XML with the daemon's own elements. A report's shape is stated once, and gives both its type and
// its decoder.

/** Reads all the children of one name. */
export type Field<T> = (elements: Element[]) => T;
export type Decoded<F> = F extends Field<infer T> ? T : never;
type Shape = Record<string, Field<unknown>>;

export const text: Field<string> = ([element]) => element?.textContent ?? "";

export const flag: Field<boolean> = ([element]) => element !== undefined && element.textContent !== "0";

export const maybeNumber: Field<number | undefined> = (elements) => {
  const value = Number.parseFloat(text(elements));
  return Number.isFinite(value) ? value : undefined;
};

export const number: Field<number> = (elements) => maybeNumber(elements) ?? 0;

/** Children whose names are not known beforehand, each with a number. */
export const counts: Field<Record<string, number>> = ([element]) =>
  Object.fromEntries([...(element?.children ?? [])].map((child) => [child.tagName, number([child])]));

export function list<T>(item: Field<T>): Field<T[]> {
  return (elements) => elements.map((element) => item([element]));
}

export function maybe<T>(field: Field<T>): Field<T | undefined> {
  return (elements) => (elements.length > 0 ? field(elements) : undefined);
}

export function record<S extends Shape>(shape: S): Field<{ [Key in keyof S]: Decoded<S[Key]> }> {
  return ([element]) => {
    const children = [...(element?.children ?? [])];
    const entries = Object.entries(shape).map(([key, field]) => [
      key,
      field(children.filter((child) => child.tagName === key)),
    ]);
    return Object.fromEntries(entries);
  };
}
