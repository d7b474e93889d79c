import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { AGENT_FILE } from '../../../core/join-command.ts';
import { agentFileSchema } from '../../../core/protocol/agent-file.ts';
import { PUBLIC } from '../../access/rules.ts';
import type { Api } from '../api.ts';

const tags = ['agents'];

/** The file holds vklab's code and nothing of this lab, so anyone may have it. */
export function agentFileRoutes(app: Api, path: string, version: string): void {
  // Read once, so that the checksum stays true if vklab is rebuilt under a running lab.
  let kept: Buffer | undefined;
  async function content(): Promise<Buffer> {
    kept ??= await readFile(path);
    return kept;
  }

  app.get(
    '/api/agent-file',
    {
      config: PUBLIC,
      schema: {
        tags,
        summary: "The version and checksum of the agent's file",
        response: { 200: agentFileSchema },
      },
    },
    async () => {
      const file = await content();
      const sha256 = createHash('sha256').update(file).digest('hex');
      return { version, bytes: file.length, sha256 };
    },
  );

  app.get(
    `/api/agent-file/${AGENT_FILE}`,
    { config: PUBLIC, schema: { tags, summary: 'The agent, as one file that needs only Node' } },
    async (_request, reply) =>
      reply
        .type('text/javascript; charset=utf-8')
        .header('content-disposition', `attachment; filename="${AGENT_FILE}"`)
        .send(await content()),
  );
}
