import { posix } from 'node:path';
import type { Variables } from '../../../core/variables.ts';
import { capturing, type OperatingSystem } from './system.ts';

const GPU_LINE =
  /\b(NVRM|Xid|nvidia|nouveau|amdgpu|radeon|i915|xe|kgsl|adreno|msm|mali|panfrost|panthor|mtgpu|asahi|drm\w*|GPU|fence|segfault|traps|Out of memory|oom-kill)\b/i;

export function isGpuLine(line: string): boolean {
  return GPU_LINE.test(line);
}

function shaderCaches(env: Variables): string[] {
  const { join } = posix;
  const cache = env.XDG_CACHE_HOME ?? join(env.HOME ?? '', '.cache');
  const mesa = env.MESA_SHADER_CACHE_DIR ?? cache;
  return [
    join(mesa, 'mesa_shader_cache'),
    join(mesa, 'mesa_shader_cache_db'),
    env.__GL_SHADER_DISK_CACHE_PATH ?? join(cache, 'nvidia', 'GLCache'),
    join(env.HOME ?? '', '.nv', 'GLCache'),
  ];
}

export const linux: OperatingSystem = {
  // Containers have names and machine ids of their own, but they share the kernel that booted.
  boot: [{ file: 'cat', args: ['/proc/sys/kernel/random/boot_id'] }],
  release: {
    file: 'cat',
    args: ['/etc/os-release'],
    read: capturing(/^PRETTY_NAME=["']?(.+?)["']?$/),
  },
  log(lastSeconds) {
    const since = `--since=-${lastSeconds}s`;
    const read = (lines: string[]): string[] => lines.filter(isGpuLine);
    // Who may read the kernel's ring and who may read the journal are separate settings.
    return [
      { file: 'dmesg', args: [since, '--time-format', 'iso'], read },
      { file: 'journalctl', args: ['--dmesg', '--quiet', '--no-pager', since], read },
    ];
  },
  shaderCaches,
};
