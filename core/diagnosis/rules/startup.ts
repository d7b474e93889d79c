import type { DiagnosisRule } from '../rule.ts';
import { KERNEL_LOG } from './advice.ts';
import { windowsCodeName, windowsCodePatterns } from './windows-codes.ts';

const WINDOWS_CODES: [code: number, meaning: string][] = [
  [0xc000007b, 'a file for another CPU, or a damaged one'],
  [0xc0000135, 'a DLL that is missing'],
  [0xc0000139, 'a DLL of another version, which lacks a function'],
  [0xc0000142, 'a DLL that failed to start'],
];

export const START_RULES: DiagnosisRule[] = [
  {
    kind: 'no-gpu',
    summary: 'Vulkan has no driver on this machine.',
    advice: [
      "Install Vulkan's loader and the GPU's driver, then check with `vulkaninfo --summary`.",
      'A container needs --device /dev/dri, or NVIDIA_DRIVER_CAPABILITIES=all, and the driver inside.',
    ],
    patterns: [
      /createInstance\w{0,6}: ErrorIncompatibleDriver/,
      /vk::IncompatibleDriverError/,
      /vkCreateInstance.{0,40}ERROR_INCOMPATIBLE_DRIVER/,
      /Found no drivers/,
      /Cannot create Vulkan instance/,
      /libvulkan\.so[.\d]{0,9}: cannot open shared object/,
      /vulkan-1\.dll.{0,20}(not found|is missing)/i,
    ],
  },
  {
    kind: 'no-gpu',
    summary: 'Vulkan found no usable GPU.',
    advice: [
      'Check that `vulkaninfo --summary` lists the GPU for this user, who may need the render group.',
      "Check GGML_VK_VISIBLE_DEVICES: it takes the loader's indexes, and a wrong one drops them all.",
    ],
    patterns: [
      /ggml_vulkan: (Error: )?No devices found/,
      /ggml_vulkan: Found 0 Vulkan devices/,
      /Invalid (Vulkan )?device index/,
      /Device with index \d+ does not exist/,
      /Failed to detect any valid GPUs/,
      /error: no device named /,
      /invalid device: Vulkan\d/,
    ],
  },
  {
    kind: 'init-failure',
    summary: 'The driver refused to create a Vulkan instance or device.',
    advice: [
      { step: "Read the kernel's log from that moment.", unless: KERNEL_LOG },
      'Check that `vulkaninfo` works.',
      'If it fails only now and then, look for other processes that hold the GPU or its memory.',
      'After a driver update, restart the machine.',
    ],
    patterns: [
      /createDevice\w{0,6}: Error/,
      /createInstance\w{0,6}: Error/,
      /enumeratePhysicalDevices: Error/,
      /vkCreate(Device|Instance)\b.{0,40}(failed|ERROR_)/,
      /vkEnumeratePhysicalDevices.{0,40}(failed|ERROR_)/,
      /No suitable queue family/,
      /RmInitAdapter failed/,
      /NVRM: API mismatch/,
    ],
  },
  {
    kind: 'init-failure',
    summary: 'The program could not load a library that it needs.',
    advice: ['Keep the program with the ggml libraries of its own build, and check it with `ldd`.'],
    patterns: [
      /error while loading shared libraries: (?!libvulkan)/,
      /symbol lookup error/,
      /failed to load .{0,200}ggml-vulkan/,
      /CANNOT LINK EXECUTABLE/,
      /Library not loaded: /,
      /version .GLIBC(XX)?_[\d.]+' not found/,
    ],
  },
  ...WINDOWS_CODES.map(
    ([code, meaning]): DiagnosisRule => ({
      kind: 'init-failure',
      summary: `Windows could not start the program: ${windowsCodeName(code)} is ${meaning}.`,
      advice: ['Keep the program with the DLLs of its own build, and with those of its compiler.'],
      patterns: windowsCodePatterns(code),
    }),
  ),
];

/** It ranks low, since a backend also fails to start for want of memory or of a feature. */
export const BACKEND_FAILED: DiagnosisRule = {
  kind: 'init-failure',
  summary: 'The Vulkan backend could not start.',
  advice: ['Check that `vulkaninfo` works, and run again with VK_LOADER_DEBUG=error,warn.'],
  patterns: [
    /failed to initiali[sz]e (the )?(Vulkan\d*|\w+\d) backend/i,
    /failed to initiali[sz]e Vulkan/i,
    /ErrorInitializationFailed/,
    /ERROR_INITIALIZATION_FAILED/,
    /vk::InitializationFailedError/,
  ],
  vague: true,
};
