import { mkdir, writeFile } from 'node:fs/promises';
import { join, resolve } from 'node:path';
import type { Command } from 'commander';
import { messageOf } from '../../core/errors.ts';
import { moduleIn } from '../../core/layer/evidence.ts';
import type { JobResult } from '../../core/protocol/result.ts';
import type { Run } from '../../core/protocol/run.ts';
import { printable } from '../../core/reports/document.ts';
import type { Evidence } from '../../core/suites/schemas.ts';
import type { LabClient } from '../client/lab-client.ts';
import { dataFolder } from '../installation.ts';

export interface ShaderFlags {
  saveShaders?: string;
}

export function addShaderOption(command: Command): Command {
  return command.option(
    '--save-shaders <folder>',
    'where the SPIR-V that a finding blames goes (default: shaders/ in the data folder)',
  );
}

type ShaderFindings = Pick<JobResult, 'explanations' | 'environments' | 'twin'>;

/**
 * Writes each module that a result blames, and beside it the rest of a report for the driver's
 * makers. A failure is only printed, so that the result is not lost.
 */
async function save(
  { explanations, environments, twin }: ShaderFindings,
  moduleOf: (key: string) => Promise<Uint8Array | undefined>,
  { saveShaders: chosen }: ShaderFlags,
): Promise<void> {
  const folder = resolve(chosen ?? join(dataFolder(process.env), 'shaders'));
  const handled = new Set<string>();
  for (const { finding, cases } of explanations) {
    if (!finding?.shader?.saved || handled.has(finding.shader.key)) continue;
    const { saved: _, ...shader } = finding.shader;
    handled.add(shader.key);
    const stem = join(folder, `${shader.name ?? 'unidentified'}-${shader.key}`);
    const where = { case: cases[0], twin: twin?.name, environment: environments.head };
    const report = { ...shader, summary: finding.summary, ...where };
    try {
      const module = await moduleOf(shader.key);
      if (!module) continue;
      await mkdir(folder, { recursive: true });
      await writeFile(`${stem}.spv`, module);
      await writeFile(`${stem}.json`, `${JSON.stringify(report, null, 2)}\n`);
      console.error(`Saved ${stem}.spv, and its constants in the .json beside it.`);
    } catch (error) {
      console.error(printable(`Could not save ${stem}.spv: ${messageOf(error)}`));
    }
  }
}

export function saveShaders(
  result: ShaderFindings,
  evidence: Evidence[],
  flags: ShaderFlags,
): Promise<void> {
  const moduleOf = (key: string): Promise<Uint8Array | undefined> => {
    const module = moduleIn(evidence, key);
    return Promise.resolve(module && Buffer.from(module.base64, 'base64'));
  };
  return save(result, moduleOf, flags);
}

export async function saveShadersOfRun(
  { jobs }: Run,
  lab: LabClient,
  flags: ShaderFlags,
): Promise<void> {
  for (const { id, result } of jobs) {
    const download = async (key: string): Promise<Uint8Array> => {
      const response = await lab.call('GET /api/jobs/:id/shaders/:key', { id, key });
      return new Uint8Array(await response.arrayBuffer());
    };
    if (result) await save(result, download, flags);
  }
}
