// A canvas cannot read the style sheet's variables by itself.

const projectColours = 6;
const projectsSeen: string[] = [];

export function colour(variable: string): string {
  return getComputedStyle(document.documentElement).getPropertyValue(`--${variable}`).trim();
}

/** The variable with a project's colour, which is the same in every chart. None is amber or red. */
export function projectVariable(project: string): string {
  if (!projectsSeen.includes(project)) projectsSeen.push(project);
  return `series-${projectsSeen.indexOf(project) % projectColours}`;
}
