import { execa } from 'execa';

const GPU_LINE =
  /\b(NVRM|Xid|nvidia|nouveau|amdgpu|radeon|i915|xe|kgsl|adreno|msm|mali|panfrost|panthor|mtgpu|asahi|drm\w*|GPU|fence|segfault|traps|Out of memory|oom-kill)\b/i;
const MAX_LINES = 40;

function readers(since: Date): [string, string[]][] {
  const seconds = `@${Math.floor(since.getTime() / 1000)}`;
  return [
    ['dmesg', ['--since', seconds, '--time-format', 'iso']],
    ['journalctl', ['--dmesg', '--quiet', '--no-pager', '--since', seconds]],
  ];
}

/** Linux's kernel lines about GPUs and dying processes. Empty where this user may not read them. */
export async function readSystemLog(since: Date, env: NodeJS.ProcessEnv): Promise<string[]> {
  if (process.platform !== 'linux') return [];
  // Who may read the kernel's ring and who may read the journal are separate settings.
  for (const [file, args] of readers(since)) {
    const { failed, stdout } = await execa(file, args, {
      env,
      extendEnv: false,
      lines: true,
      reject: false,
      timeout: 5000,
    });
    if (!failed) return stdout.filter((line) => GPU_LINE.test(line)).slice(0, MAX_LINES);
  }
  return [];
}
