import { groupBy } from '../../core/group-by.ts';
import { heading, literal, table } from '../../core/reports/document.ts';
import { writeMarkdown } from '../../core/reports/markdown.ts';

/** The tables of routes in docs/reference/api.md, from a lab's OpenAPI document. */
export function renderRouteReference({ paths }) {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      name: `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`,
      ...operation,
    })),
  );
  return writeMarkdown(
    [...groupBy(routes, ({ tags }) => tags[0])].flatMap(([tag, those]) => [
      heading(3, literal(tag)),
      table([['Route', 'Does or gives', 'Query', 'Needs'], ...those.map(rowOf)]),
    ]),
  );
}

function rowOf({ name, summary, parameters = [], description = '' }) {
  const query = parameters.filter((it) => it.in === 'query').map((it) => `\`${it.name}\``);
  const needs = /(?:of kind|right to) ([\w ]+)/.exec(description)?.[1] ?? 'nothing';
  return [literal(name), summary, query.join(', '), needs];
}
