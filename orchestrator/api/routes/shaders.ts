import { shaderKeySchema } from '../../../core/ggml/pipeline.ts';
import { moduleIn } from '../../../core/layer/evidence.ts';
import { OF_JOB, reading } from '../../access/rules.ts';
import type { Lab } from '../../lab.ts';
import { notFound } from '../../refusal.ts';
import { loadJobEvidence } from '../../store/evidence.ts';
import type { Api } from '../api.ts';
import { idParams } from '../api.ts';

export function shaderRoutes(app: Api, { db }: Lab): void {
  app.get(
    '/api/jobs/:id/shaders/:key',
    {
      config: reading(OF_JOB),
      schema: {
        tags: ['runs'],
        summary: 'The SPIR-V that a finding of this job blames, as the driver got it',
        params: idParams.extend({ key: shaderKeySchema }),
      },
    },
    async ({ params: { id, key } }, reply) => {
      const module = moduleIn(await loadJobEvidence(db, id), key);
      if (!module) throw notFound('saved shader', key);
      return reply
        .type('application/octet-stream')
        .header('content-disposition', `attachment; filename="${key}.spv"`)
        .send(Buffer.from(module.base64, 'base64'));
    },
  );
}
