import { classOf, lineageOf } from '../../../core/devices/classes.ts';
import { GEFORCE, HOST } from '../fleet.ts';

const MAKERS = [
  {
    vendorId: 0x10de,
    driver: 'NVIDIA',
    info: '580.82',
    models: ['RTX 2080', 'RTX 3060', 'RTX 3090', 'RTX 4070', 'RTX 4090', 'RTX 5080', 'T4'],
    brand: 'NVIDIA',
  },
  {
    vendorId: 0x1002,
    driver: 'radv',
    info: 'Mesa 25.2.1',
    models: ['RX 580', 'RX 6600', 'RX 6800', 'RX 7600', 'RX 7900', 'RX 9070', '780M'],
    brand: 'AMD Radeon',
  },
  {
    vendorId: 0x8086,
    driver: 'anv',
    info: 'Mesa 25.2.1',
    models: ['Arc A770', 'Arc B580', 'Arc 140V', 'Iris Xe'],
    brand: 'Intel',
  },
  {
    vendorId: 0x5143,
    driver: 'turnip',
    info: 'Mesa 25.1.7',
    models: ['Adreno 750', 'Adreno 830'],
    brand: 'Qualcomm',
  },
];

/** Twenty machines, each with one GPU of a class of its own, and the target that runs on it. */
export const MACHINES = MAKERS.flatMap(({ models, ...maker }) =>
  models.map((model, rank) => machineOf(maker, model, rank)),
);

function machineOf({ vendorId, driver, info, brand }, model, rank) {
  const target = model.toLowerCase().replace(' ', '-');
  const host = { ...HOST, name: `bench-${target}` };
  const device = {
    ...GEFORCE,
    id: `${target}-0`,
    name: `${brand} ${model}`,
    vendorId,
    driver: { name: driver, info, version: 1 },
    limits: { maxComputeSharedMemorySize: 2 ** (15 + (rank % 2)) },
    features: { cooperativeMatrix: rank > 1, shaderBFloat16Type: rank > 3 },
  };
  const environment = {
    'gpu.name': device.name,
    'gpu.sharedMemory': String(device.limits.maxComputeSharedMemorySize),
    'gpu.coopmat': rank > 1 ? 'yes' : 'no',
    'driver.name': driver,
    'driver.version': info,
    'host.os': host.os,
    'host.kernel': host.kernel,
  };
  const names = { class: classOf(device, host), lineage: lineageOf(device, host) };
  // A pull request runs on the first two of each maker's.
  return { target, host, device, environment, ...names, testsPulls: rank < 2 };
}
