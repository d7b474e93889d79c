import { posix } from 'node:path';
import type { Host } from '../../../core/devices/device.ts';
import type { Environment } from '../../../core/protocol/build-and-environment.ts';
import { describeRemoteHost } from '../remote/host-info.ts';
import type { RemoteShell } from '../remote/shell.ts';
import { Unreachable } from '../remote/shell-client.ts';

/** The Vulkan driver, then the libraries in which Adreno's and Mali's compile shaders. */
const DRIVER_FILES = ['hw/vulkan.*.so', 'libllvm-qgl.so', 'libgsl.so', 'egl/libGLES_mali.so'];

const PRINT_BUILD_IDS = `getprop ro.build.fingerprint
cd /vendor/lib64 && file -L ${DRIVER_FILES.join(' ')} 2>/dev/null; true`;

/** A phone calls itself Linux, on `localhost`. */
export async function describePhone(shell: RemoteShell): Promise<Host> {
  const names = ['sys.boot_completed', 'ro.product.model', 'ro.build.version.release'];
  const script = names.map((name) => `getprop ${name}`).join(' && ');
  const [booted, model, version] = await shell.lines("read Android's properties", script);
  if (booted !== '1') throw new Unreachable('the phone is still starting');
  const kernel = await describeRemoteHost(shell);
  return { ...kernel, os: 'android', name: model || kernel.name, release: `Android ${version}` };
}

/** What a driver's makers ask for in a report. Vulkan's version number doesn't tell builds apart. */
export async function readBuildIds(shell: RemoteShell): Promise<Environment> {
  const [fingerprint = '', ...files] = await shell.lines('read the build ids', PRINT_BUILD_IDS);
  const ids = files.flatMap((line) => {
    const [, file, id] = /^(\S+): .*BuildID=(\w+)/.exec(line) ?? [];
    return file && id ? [[`driver.buildId.${posix.basename(file)}`, id]] : [];
  });
  return { 'host.fingerprint': fingerprint, ...Object.fromEntries(ids) };
}
