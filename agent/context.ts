import type { Host } from '../core/devices/device.ts';
import type { BundleSources } from './bundles/obtain.ts';
import type { DeviceAccess } from './devices/unpacked-drivers.ts';
import type { PauseCheck } from './pause-checks.ts';
import type { Containment } from './sandbox/task-isolation.ts';
import type { LayerLocation } from './toolchains/build-probe-and-layer.ts';

/** All that an agent needs to build a job and run it on a host's GPUs. */
export interface AgentContext extends BundleSources, DeviceAccess {
  host: Host;
  layer: LayerLocation;
  /** Without it, untrusted work is refused. */
  containment?: Containment;
  /** The host gets tasks only while none of these gives a reason to pause. */
  pauseChecks: PauseCheck[];
  /** Those of the `pauseChecks` that also stop a running task, because the owner wants the host. */
  ownerChecks: PauseCheck[];
}
