import { COMMENT_MARKER, type Comment, renderComment } from '../../../core/github/comment.ts';
import type { Access } from '../../github-client/client.ts';
import { ABSENT, type Writer } from './writers.ts';

export function commentWriter(
  { rest, paginate, where }: Access,
  pull: number,
  comment: Comment,
  appId: number | undefined,
): Writer {
  const body = renderComment(comment);
  const thread = { ...where, issue_number: pull };
  return {
    content: body,

    async find() {
      const comments = await paginate(rest.issues.listComments, { ...thread, per_page: 100 });
      // Anyone can copy the marker.
      const found = comments.find(
        (each) =>
          each.performed_via_github_app?.id === appId && each.body?.startsWith(COMMENT_MARKER),
      );
      return found ? { ...ABSENT, remoteId: BigInt(found.id) } : ABSENT;
    },

    async send({ remoteId }) {
      const { data } = await (remoteId === null
        ? rest.issues.createComment({ ...thread, body })
        : rest.issues.updateComment({ ...where, comment_id: Number(remoteId), body }));
      return { ...ABSENT, remoteId: BigInt(data.id) };
    },
  };
}
