// The daemon's reasons are clauses, made to follow a colon.

/** Unless it begins with a name, such as a task's, which must stay as it is. */
export function capitalised(text: string): string {
  return /^[a-z']+(,? |$)/.test(text) ? text.charAt(0).toUpperCase() + text.slice(1) : text;
}

export function sentence(clause: string): string {
  return clause === "" || /[.!?]$/.test(clause) ? capitalised(clause) : `${capitalised(clause)}.`;
}

/** "a", "a and b", "a, b and c". */
export function listed(items: string[]): string {
  return items.length < 2
    ? items.join("")
    : `${items.slice(0, -1).join(", ")} and ${items[items.length - 1]}`;
}

/** A card's name without its maker's, which people leave out too. */
export function model(name: string): string {
  return name.replace(/^(NVIDIA (GeForce )?|AMD )/, "");
}
