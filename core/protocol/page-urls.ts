/** The dashboard's views that checks, reports and notices link to. `lab` is the lab's address. */
export function pageUrl(
  lab: string,
  kind: 'runs' | 'jobs' | 'regressions' | 'bisections',
  id: string,
): string {
  return `${lab}/${kind}/${encodeURIComponent(id)}`;
}
