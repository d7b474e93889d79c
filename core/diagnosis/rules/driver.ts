import type { DiagnosisRule, LogSignature } from '../rule.ts';
import { FRAME_ADVICE } from './advice.ts';

/** User-space Vulkan drivers and their shader compilers. The loader, libvulkan.so, is not one. */
const DRIVER_LIBRARIES = [
  /libvulkan_\w{1,40}\.so/,
  /\bvulkan\.(?!so|cpp|hpp)\w+\.so/,
  /libnvidia-[\w-]{1,40}\.so/,
  /libGLX_nvidia/,
  /nvoglv(32|64)/,
  /nvgpucomp/,
  /amdvlk(32|64)/,
  /amdxc(32|64)/,
  /igvk(32|64)/,
  /igc64\.dll/,
  /igc-default/,
  /libllvm-(qgl|glnext|qcom)/,
  /libgsl\.so/,
  /qglinternal::/,
  /qcvk(arm64|x86|x64)/,
  /libGLES_mali/,
  /libmali\b/,
  /libufwriter/,
  /libVK_IMG/,
  /libMoltenVK/,
  /libLLVM[\w.-]{0,20}\.so/,
  /vulkan_(radeon|lvp|dzn)\.dll/,
];

/** Where a library's name means that the process was in it, and not just that it was loaded. */
const FAULT_SITES = [
  // Frames of gdb, tombstones, glibc, Windows and macOS
  /#\d+ |^\s*(at|from) |\b0x[\da-f]+ in |\) \(\)$|\+ ?0x[\da-f]+|\w!\w|\[0x|^\d+ +lib/,
  // Reports of the event log, the kernel and debuggers
  /Fault(ing)? [Mm]odule|^P4: |segfault at|traps: |[Ee]xception/,
];

const OWN_FRAME: LogSignature = {
  patterns: [
    /#\d+ .{0,300}\bggml_(?!print_backtrace|uncaught)/,
    /#\d+ .{0,300}\bllama_/,
    /GGML_ASSERT/,
  ],
  onCrashedThread: true,
};

const COMPILING: LogSignature = { patterns: [/CreateComputePipeline/i], onCrashedThread: true };

/** A stack that someone took of a live process, which shows where it waits. */
const INTERRUPTED: LogSignature = { patterns: [/received signal SIGINT/] };

export const NEWER_DRIVER = 'Try the newest driver, or another one for this GPU.';
export const FEWER_FEATURES =
  'Try GGML_VK_DISABLE_COOPMAT=1, GGML_VK_DISABLE_INTEGER_DOT_PRODUCT=1 and GGML_VK_DISABLE_F16=1 in turn.';

export const DRIVER_RULES: DiagnosisRule[] = [
  {
    kind: 'pipeline-failure',
    summary: "The driver could not compile one of ggml's shaders.",
    advice: [NEWER_DRIVER, FEWER_FEATURES, "Report the shader's name to the driver's makers."],
    patterns: [
      /(pipeline|pipeline layout|shader module) creation failed/i,
      /createComputePipelines?\w{0,6}: Error/,
      /create(ShaderModule|PipelineLayout)\w{0,6}: Error/,
      /vkCreate(ComputePipelines|ShaderModule)\b.{0,20}(failed|returned|VK_ERROR)/,
      /Failed to (link|compile) shaders?/i,
      /Pipeline create failed/,
      /(Shader library|pipeline) compile failed/,
      /Shader compilation failed/,
      /SPIR-V (to MSL conversion error|parsing FAILED)/,
      /failed to (compile|allocate registers).{0,40}(shader|MESA_SHADER)/i,
    ],
  },
  {
    kind: 'driver-crash',
    summary: "The driver's shader compiler gave up and took the process with it.",
    advice: [NEWER_DRIVER, FEWER_FEATURES],
    patterns: [
      /LLVM ERROR: /,
      /ACO ERROR/,
      /NIR validation failed/,
      /Unimplemented (NIR|intrinsic)/,
      /panicked at .{0,40}nouveau/,
      /src\/(amd|intel|freedreno|panfrost|broadcom|asahi|nouveau|gallium|compiler|vulkan)\/.{0,400}[Aa]ssertion /,
    ],
  },
  {
    kind: 'driver-crash',
    summary: 'The process died inside the GPU driver.',
    advice: [
      NEWER_DRIVER,
      'Build with -DGGML_VULKAN_VALIDATE=ON: a driver may crash on a call that is not valid.',
      { step: `A shader crashed its compiler. ${FEWER_FEATURES}`, needs: COMPILING },
      ...FRAME_ADVICE,
    ],
    patterns: DRIVER_LIBRARIES,
    within: new RegExp(FAULT_SITES.map(({ source }) => source).join('|')),
    // Every driver has threads asleep. Where the log doesn't tell threads apart, those are taken
    // to come below ggml's own frames.
    onCrashedThread: true,
    unlessAfter: OWN_FRAME,
    unless: INTERRUPTED,
  },
  {
    kind: 'driver-crash',
    summary: "The GPU's kernel driver crashed.",
    advice: ['Restart the machine.', NEWER_DRIVER],
    patterns: [
      /RIP: .{0,100}\[(amdgpu|i915|xe|nvidia\w{0,10}|nouveau|ttm|gpu_sched)\]/,
      /VIDEO_(MEMORY_MANAGEMENT_INTERNAL|SCHEDULER_INTERNAL_ERROR|DXGKRNL_FATAL_ERROR)/,
    ],
  },
];
