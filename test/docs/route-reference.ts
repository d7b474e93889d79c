import { groupBy } from '../../core/group-by.ts';
import { heading, literal, table } from '../../core/reports/document.ts';
import { writeMarkdown } from '../../core/reports/markdown.ts';

/**
 * The tables of routes in docs/reference/api.md, from a lab's OpenAPI document. Those that agents
 * call with their own token are no use to a reader, and are left out.
 */
export function renderRouteReference({ paths }) {
  const routes = Object.entries(paths).flatMap(([path, methods]) =>
    Object.entries(methods).map(([method, operation]) => ({
      name: `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`,
      needs: needsOf(operation),
      ...operation,
    })),
  );
  const forUsers = routes.filter(({ needs }) => !needs.includes('agent'));
  return writeMarkdown(
    [...groupBy(forUsers, ({ tags }) => tags[0])].flatMap(([tag, those]) => [
      heading(3, literal(tag)),
      table([['Route', 'Purpose', 'Query', 'Needs'], ...those.map(rowOf)]),
    ]),
  );
}

/** An admin's token may do all that another kind may. */
function needsOf({ description = '' }) {
  const needs = /(?:of kind|right to) ([\w ]+)/.exec(description)?.[1] ?? 'nothing';
  return needs.replace(/^admin or /, '');
}

function rowOf({ name, summary, needs, parameters = [] }) {
  const query = parameters.filter((it) => it.in === 'query').map((it) => `\`${it.name}\``);
  return [literal(name), summary, query.join(', '), needs];
}
