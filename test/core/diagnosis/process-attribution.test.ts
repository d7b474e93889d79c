import { describe, expect, it } from 'vitest';
import { diagnoseLines } from '../../../core/diagnosis/diagnose.ts';

function kindsOf(...parts: string[]): string {
  const { kind, also } = diagnoseLines(parts.join('\n').split('\n'));
  return [kind, ...also].join(' ');
}

const PASSED = '  ADD(n=1): OK\n  1/1 tests passed';
const NO_MEMORY = 'ggml_vulkan: vk::Device::allocateMemory: ErrorOutOfDeviceMemory';
const LOST = 'vk::Queue::submit: ErrorDeviceLost';
const RING = 'amdgpu: ring gfx_0.0.0 timeout, signaled seq=4';
const AMD_HANG = `${RING}
[drm:amdgpu_job_timedout [amdgpu]] *ERROR* Process information: process NAME pid 7 thread t pid 8
amdgpu: GPU reset begin!
[drm] VRAM is lost due to GPU reset!
amdgpu: GPU reset(2) succeeded!`;

describe.each([
  ['device-lost', 'NVRM: Xid (PCI:0000:01:00): 13, pid=7, name=NAME, Graphics Exception'],
  ['gpu-hang', 'NVRM: Xid (PCI:0000:01:00): 109, pid=7, name=NAME, Ch 20, CTX SWITCH TIMEOUT'],
  ['gpu-hang', AMD_HANG],
  ['gpu-hang', `${RING}\namdgpu:  Process NAME pid 7 thread t pid 8\nRing gfx reset succeeded`],
  [
    'memory-corruption',
    `amdgpu: [gfxhub] page fault (src_id:0 ring:24 vmid:8 pasid:3)
amdgpu:  in process NAME pid 7 thread t pid 8)
amdgpu: GCVM_L2_PROTECTION_FAULT_STATUS:0x00801031`,
  ],
  ['memory-corruption', 'amdgpu: GPU fault detected: 147 0x08 for process NAME pid 7'],
  [
    'gpu-hang',
    `i915: [drm] Resetting rcs0 for preemption time out
i915: [drm] NAME[7] context reset due to GPU hang
i915: [drm] GPU HANG: ecode 12:1:85dffffb, in NAME [7]`,
  ],
  ['gpu-hang', 'Fence expiration time out i915-0000:00:02.0:NAME[7]:6e!'],
  ['gpu-hang', 'xe: Engine reset: engine_class=ccs\nxe: Timedout job: seqno=2 in NAME [7]'],
  ['memory-corruption', 'nouveau 0000:01:00.0: fifo: fault 00 [READ] on channel 2 [00ff NAME[7]]'],
  ['gpu-hang', 'msm: hangcheck detected gpu lockup rb 0!\nmsm: offending task: NAME (/bin/x)'],
])("the kernel's %s in %s", (kind, report) => {
  const of = (name: string) => report.replaceAll('NAME', name);

  it.each(['chrome', 'Web Content'])('is passed over when it names %s', (name) => {
    expect(kindsOf(of(name), NO_MEMORY)).toBe('out-of-memory');
    expect(kindsOf(PASSED, of(name))).toBe('none');
  });

  it.each(['llama-server', 'main', 'python3', '<unknown>'])('counts when it names %s', (name) => {
    expect(kindsOf(PASSED, of(name))).toBe(kind);
  });

  it('counts when the program may embed ggml, or may have stopped ours', () => {
    expect(kindsOf(of('my-app'))).toBe(kind);
    expect(kindsOf('Backend 1/2: Vulkan0', of('chrome'))).toBe(kind);
    expect(kindsOf(PASSED, of('chrome'), LOST)).toContain(kind);
  });
});

it.each([
  ['device-lost', 'NVRM: Xid (PCI:0000:01:00): 79, pid=7, name=chrome, GPU has fallen off the bus'],
  ['memory-corruption', 'NVRM: Xid (PCI:0000:01:00): 48, pid=7, name=chrome, double bit error'],
  ['gpu-hang', `${AMD_HANG}\namdgpu: GPU reset(3) failed`],
  ['gpu-hang', `${AMD_HANG}\n${RING}`],
  ['gpu-hang', `${RING}\n${AMD_HANG}`],
  ['gpu-hang', `${AMD_HANG}\n${'usb 1-1: new device\n'.repeat(99)}amdgpu: GPU reset begin!`],
])("still finds a %s that is not only another program's: %#", (kind, log) => {
  expect(kindsOf(PASSED, log)).toBe(kind);
});
