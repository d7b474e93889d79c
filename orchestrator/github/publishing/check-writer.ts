import { type Annotation, lineAfter } from '../../../core/github/annotations.ts';
import { type Check, renderCheck } from '../../../core/github/checks.ts';
import type { Report } from '../../../core/github/report.ts';
import type { Access } from '../../github-client/client.ts';
import type { History } from '../../mirrors/commit-history.ts';
import { ABSENT, type Writer } from './writers.ts';

export function checkWriter(access: Access, history: History, key: string, check: Check): Writer {
  const { rest, where } = access;
  const body = renderCheck(check);
  const { name, report } = check;
  return {
    content: JSON.stringify(body),

    async find() {
      const query = { ref: report.sha, check_name: name, filter: 'all', per_page: 100 } as const;
      const { data } = await rest.checks.listForRef({ ...where, ...query });
      const found = data.check_runs.find(({ external_id }) => external_id === key);
      if (!found) return ABSENT;
      return { remoteId: BigInt(found.id), annotated: found.output.annotations_count > 0 };
    },

    async send({ remoteId, annotated }) {
      // GitHub adds a request's annotations to those that the check has.
      const annotations = annotated ? [] : await onHead(history, report, body.output.annotations);
      const request = { ...where, ...body, name, output: { ...body.output, annotations } };
      const { data } = await (remoteId === null
        ? rest.checks.create({ ...request, head_sha: report.sha, external_id: key })
        : rest.checks.update({ ...request, check_run_id: Number(remoteId) }));
      return { remoteId: BigInt(data.id), annotated: annotated || annotations.length > 0 };
    },
  };
}

/** The compiler counted the lines of the merge, and GitHub shows those of the pull request's head. */
async function onHead(
  history: History,
  { run, sha }: Report,
  annotations: Annotation[],
): Promise<Annotation[]> {
  if (!run || run.head.commit === sha) return annotations;
  const moved: Annotation[] = [];
  for (const annotation of annotations) {
    // A verdict must not be lost with the mirror.
    const diff = await history.diff(run.head.tree, sha, annotation.path).catch(() => '');
    const line = lineAfter(diff, annotation.start_line);
    moved.push({ ...annotation, start_line: line, end_line: line });
  }
  return moved;
}
