// Short logs in the forms that public bug reports show, cut down and with other names and numbers.
// Each row is a title, the root cause and the log. The kinds are model-labelled.

export const REPORTED = [
  [
    'a shader generator off the PATH',
    'build-failure',
    `[ 16%] Generate vulkan shaders
/bin/sh: vulkan-shaders-gen: command not found`,
  ],
  [
    'CMake under cargo',
    'build-failure',
    `  --- stderr
  make: warning: -j8 forced in submake: resetting jobserver mode.
  CMake Error at cmake_install.cmake:52 (file):
    file INSTALL cannot find`,
  ],
  [
    'a build that stalls',
    'incomplete',
    `[  4%] Built target vulkan-shaders-gen
[  5%] Generate vulkan shaders
ggml_vulkan: Generating and compiling shaders to SPIR-V`,
  ],
  [
    'a debug log that stops in a shader',
    'incomplete',
    `ggml_vulkan: Using V3D 7.1.7 | uma: 1 | fp16: 0 | warp size: 16
ggml_vk_load_shaders()
ggml_vk_create_pipeline(matmul_f32_l, main, 3, 56, (128,128,1), specialization_constants, 1)`,
  ],
  [
    'ollama without its GPU runner',
    'no-gpu',
    `time=2026-01-12T10:00:01.000+01:00 level=INFO source=runner.go:67 msg="discovering available GPUs..."
time=2026-01-12T10:00:02.000+01:00 level=INFO source=types.go:60 msg="inference compute" id=cpu library=cpu compute="" name=cpu total="31.2 GiB"`,
  ],
  [
    'a missing extension',
    'init-failure',
    `0.00.160.925 I load_tensors: loading model tensors, this can take a while... (mmap = true)
0.00.165.104 E llama_model_load: error loading model: vk::PhysicalDevice::createDevice: ErrorExtensionNotPresent`,
  ],
  [
    'whisper on an old Adreno',
    'device-limit',
    `whisper_model_load: loading model
ggml_vulkan: device Vulkan0 does not support 16-bit storage.
libc++abi: terminating due to uncaught exception of type std::runtime_error: Unsupported device`,
  ],
  [
    'a feature that was not enabled',
    'validation',
    `VUID-VkShaderModuleCreateInfo-pCode-08740(ERROR / SPEC): msgNum: 115483881 - vkCreateShaderModule(): SPIR-V Capability Int8 was declared`,
  ],
  [
    'flash attention on MoltenVK',
    'pipeline-failure',
    `ggml_vulkan: Compute pipeline creation failed for flash_attn_f32_f16_D128
ggml_vulkan: vk::Device::createComputePipeline: ErrorInitializationFailed
libc++abi: terminating due to uncaught exception of type std::out_of_range: unordered_map::at: key not found
[1]    4428 abort      ./llama-server -fa`,
  ],
  [
    'a stack without addresses',
    'driver-crash',
    `/vendor/lib/hw/vulkan.adreno.so (qglinternal::vkCmdBindPipeline(VkCommandBuffer_T*, VkPipelineBindPoint, VkPipeline_T*)+) ()
base.apk!libwhisper_jni.so (ggml_backend_vk_graph_compute(ggml_backend*, ggml_cgraph*)+) ()`,
  ],
  [
    'an opcode that ACO lacks',
    'driver-crash',
    `WARNING: radv is not a conformant vulkan implementation, testing use only.
ACO ERROR:
    In file ../src/amd/compiler/aco_assembler.cpp:95
Aborted (core dumped)`,
  ],
  [
    'a ring reset in a Polish journal',
    'gpu-hang',
    `maj 08 19:27:35 pc kernel: amdgpu 0000:c2:00.0: [drm] AMDGPU device coredump file has been created
maj 08 19:27:35 pc kernel: amdgpu 0000:c2:00.0: ring gfx_0.0.0 timeout, signaled seq=1669, emitted seq=1671
maj 08 19:27:35 pc kernel: amdgpu 0000:c2:00.0: Ring gfx_0.0.0 reset succeeded`,
  ],
  [
    'the end of a reset, from grep',
    'gpu-hang',
    `/var/log/syslog:Apr  9 12:59:18 pc kernel: [2132.718230] amdgpu 0000:05:00.0: amdgpu: MODE2 reset
/var/log/syslog:Apr  9 12:59:18 pc kernel: [2132.718299] amdgpu 0000:05:00.0: amdgpu: GPU reset succeeded, trying to resume
/var/log/syslog:Apr  9 12:59:18 pc kernel: [2132.718460] [drm] VRAM is lost due to GPU reset!`,
  ],
  [
    'a fault on Polaris',
    'memory-corruption',
    `kernel: amdgpu 0000:08:00.0: GPU fault detected: 147 0x0838c402 for process main pid 2294
kernel: amdgpu 0000:08:00.0: VM fault (0x02, vmid 2, pasid 32782) at page 64775, read from 'TC3'`,
  ],
  [
    'a bad pointer in a server',
    'memory-corruption',
    `srv  update_slots: all slots are idle
free(): invalid pointer`,
  ],
  [
    'whisper in Termux',
    'device-lost',
    `libc++abi: terminating due to uncaught exception of type vk::DeviceLostError: vk::Queue::submit: ErrorDeviceLost`,
  ],
  [
    'a double free after a failed allocation',
    'out-of-memory',
    `ggml_vulkan: Device memory allocation of size 960581632 failed.
ggml_vulkan: vk::Device::allocateMemory: ErrorOutOfDeviceMemory
double free or corruption (out)`,
  ],
  [
    'a large image',
    'assertion',
    `[DEBUG] ggml_extend.hpp:1550 - vae compute buffer size: 17153.00 MB(VRAM)
D:/sd/ggml/src/ggml-vulkan/ggml-vulkan.cpp:796: GGML_ASSERT(ne <= (int64_t)std::numeric_limits<uint32_t>::max()) failed`,
  ],
  [
    "ollama's runner",
    'crash',
    `time=2025-02-20T12:24:52.667+08:00 level=ERROR source=sched.go:455 msg="error loading llama server" error="llama runner process has terminated: exit status 2"
[GIN] 2025/02/20 - 12:24:52 | 500 |  593.792489ms |       127.0.0.1 | POST     "/api/generate"`,
  ],
  [
    'whisper under Windows',
    'crash',
    `whisper_backend_init_gpu: using Vulkan0 backend
Whisper process failed. Exit code: -1073741795`,
  ],
  [
    'NaN in a case',
    'wrong-result',
    `[RMS_NORM] NaN at index 0 (Vulkan0=-nan CPU=0.5)   RMS_NORM(type=f32,ne=[64,5,4,3]): FAIL`,
  ],
  [
    'memory that spilled to the host',
    'memory-accounting',
    `^Csrv    operator(): operator(): cleaning up before exit...
llama_memory_breakdown_print: |   - Vulkan0 (RX 9060 XT (RADV GFX1200)) | 16304 = 17592186039468 + (21233 = 18856 +    1837 +     540) +          17 |`,
  ],
  [
    "drivers' warnings",
    'none',
    `MESA-INTEL: warning: Haswell Vulkan support is incomplete
ERROR: [../src/amd/vulkan/radv_physical_device.c:1828] Code 0 : Device '/dev/dri/renderD128' is not using the AMDGPU kernel driver: Invalid argument (VK_ERROR_INCOMPATIBLE_DRIVER)
load_backend: loaded Vulkan backend from /app/libggml-vulkan.so
version: 9093 (1e5ad35d5)`,
  ],
  [
    'a finished image',
    'none',
    `[DEBUG] ggml_extend.hpp:1550 - unet compute buffer size: 11254.99 MB(VRAM)
  |==================================================| 20/20 - 18.74s/it
[INFO ] stable-diffusion.cpp:2158 - sampling completed, taking 379.92s
save result PNG image to 'output.png'`,
  ],
  [
    'an ollama that is slow to free memory',
    'none',
    `time=2025-02-20T12:24:57.798+08:00 level=WARN source=sched.go:646 msg="gpu VRAM usage didn't recover within timeout" seconds=5.13
[GIN] 2025/02/20 - 12:25:02 | 200 |  4.5s |       127.0.0.1 | POST     "/api/generate"`,
  ],
];
