// Short logs that are not among the samples, written from format strings and from the forms that
// bug reports show. Each row is a title, the kinds with the root cause first, and the log.
// The kinds are model-labelled.

const BANNER = (index, name, driver) =>
  `ggml_vulkan: ${index} = ${name} (${driver}) | uma: 0 | fp16: 1 | warp size: 32`;
const LOST = `terminate called after throwing an instance of 'vk::DeviceLostError'
  what():  vk::Device::waitForFences: ErrorDeviceLost`;
const FAULT = 'amdgpu 0000:03:00.0: amdgpu: [gfxhub0] retry page fault (src_id:0 ring:0 vmid:3)';
const TIMEOUT =
  '[drm:amdgpu_job_timedout [amdgpu]] *ERROR* ring comp_1.2.0 timeout, signaled seq=4';
const CTEST_FAILED = '27/30 Test #27: test-backend-ops ..........***Failed  300.10 sec';

export const CASES = [
  ['gcc', 'build-failure', "/s/ggml-vulkan.cpp:88:5: error: 'foo' was not declared in this scope"],
  ['MSVC', 'build-failure', "C:\\s\\ggml-vulkan.cpp(16,9): error C2065: 'x_len': undeclared"],
  ['link.exe', 'build-failure', 'ggml-vulkan.obj : error LNK2019: unresolved external symbol x'],
  ['glslc', 'build-failure', "/s/scale.comp:21: error: 'idy' : undeclared identifier"],
  ['an old generator', 'build-failure', '[build] cannot compile get_rows_iq1_m'],
  [
    'a killed compiler',
    'build-failure',
    'c++: fatal error: Killed signal terminated program cc1plus',
  ],
  ['no generator', 'build-failure', '/bin/sh: vulkan-shaders-gen: command not found'],
  ['make', 'build-failure', 'gmake[2]: *** [CMakeFiles/x.dir/build.make:76: x.o] Error 127'],
  [
    'no driver',
    'no-gpu init-failure crash',
    `terminate called after throwing an instance of 'vk::IncompatibleDriverError'
  what():  vk::createInstance: ErrorIncompatibleDriver`,
  ],
  ['no device', 'no-gpu', 'ggml_vulkan: No devices found.'],
  [
    'tests that skip all',
    'no-gpu',
    'Testing 1 devices\nBackend 1/1: CPU\n  Skipping CPU backend\n1/1 backends passed\nOK',
  ],
  ['ollama on the CPU', 'no-gpu', 'level=INFO msg="inference compute" id=cpu library=cpu name=cpu'],
  ['vulkaninfo with lavapipe alone', 'no-gpu', '\tdeviceType = PHYSICAL_DEVICE_TYPE_CPU'],
  ['an extension', 'init-failure', 'vk::PhysicalDevice::createDevice: ErrorExtensionNotPresent'],
  ['a backend', 'init-failure', 'Backend 1/2: Vulkan0\n  Failed to initialize Vulkan0 backend'],
  ['a library', 'init-failure', './t: error while loading shared libraries: libggml.so.0: cannot'],
  ['Vulkan 1.1', 'device-limit', 'ggml_vulkan: Error: Vulkan 1.2 required.'],
  [
    'a buffer cap',
    'device-limit out-of-memory',
    'ggml_vulkan: Requested buffer size exceeds device buffer size limit: ErrorOutOfDeviceMemory',
  ],
  [
    'an old layer',
    'validation',
    'VUID-vkCmdDispatch-None-08114(ERROR / SPEC): msgNum: 1 - descriptor never updated',
  ],
  [
    'MoltenVK',
    'pipeline-failure',
    `[mvk-error] VK_ERROR_INITIALIZATION_FAILED: Shader library compile failed (Error code 3):
program_source:211:9: error: no matching function for call to 'simd_sum'`,
  ],
  ['a module', 'pipeline-failure', 'ggml_vulkan: shader module creation failed for scale_f32: x'],
  [
    'gdb on Windows',
    'driver-crash crash',
    `Thread 1 received signal SIGSEGV, Segmentation fault.
#0  0x00007ffd in ?? ()
   from C:\\WINDOWS\\System32\\DriverStore\\igvk64.dll`,
  ],
  [
    'a fault in RADV',
    'driver-crash crash',
    'llama-cli[77]: segfault at 18 ip 00007f sp 00007f error 4 in libvulkan_radeon.so[7f00+5000]',
  ],
  [
    'a tombstone',
    'driver-crash crash',
    `1784353435.589 10381 22304 22304 F DEBUG   : signal 11 (SIGSEGV), code 1, fault addr 0x0
1784353435.589 10381 22304 22304 F DEBUG   :   #00 pc 0b8d94  /vendor/lib64/egl/libGLES_mali.so`,
  ],
  [
    "Mesa's assertion",
    'driver-crash assertion',
    "t: ../src/intel/compiler/brw_fs.cpp:41: void f(): Assertion `n < 32' failed.",
  ],
  [
    "a driver's sleeping thread",
    'crash',
    `Program terminated with signal SIGSEGV, Segmentation fault.
#0  0x00007f01 in ggml_vk_build_graph () from /b/libggml-vulkan.so
Thread 2 (LWP 8):
#3  0x00007f02 in ?? () from /usr/lib/libvulkan_radeon.so`,
  ],
  ['i915', 'gpu-hang device-lost crash', `i915: [drm] GPU HANG: ecode 12:1:85def5fb\n${LOST}`],
  ['TDR', 'gpu-hang', 'Display driver nvlddmkm stopped responding and has successfully recovered.'],
  ['Xid 8', 'gpu-hang', 'NVRM: Xid (PCI:0000:01:00): 8, pid=4, name=llama, Channel 00000010'],
  ['msm', 'gpu-hang', '[drm:hangcheck_handler [msm]] *ERROR* hangcheck detected gpu lockup rb 0!'],
  ['panthor', 'gpu-hang', 'panthor fb000000.gpu: [drm] job timeout'],
  ['v3d', 'gpu-hang', '[Wed Jun 24 10:06:00 2026] v3d: *ERROR* Resetting GPU for hang.'],
  ['a fault, then a timeout', 'memory-corruption gpu-hang', `${FAULT}\n${TIMEOUT}`],
  ['a timeout, then a fault', 'gpu-hang memory-corruption', `${TIMEOUT}\n${FAULT}`],
  [
    'Xid 31',
    'memory-corruption',
    'NVRM: Xid (PCI:0000:01:00): 31, pid=4, Ch 08, intr 0. MMU Fault',
  ],
  ['a bare sentinel', 'memory-corruption', 'sentinel mismatch: sent_1'],
  ['the heap', 'memory-corruption crash', 'double free or corruption (out)\nAborted'],
  ['Xid 79', 'device-lost', 'NVRM: Xid (PCI:0000:01:00): 79, GPU has fallen off the bus.'],
  ['a checked call', 'device-lost', 'ggml_vulkan: error ErrorDeviceLost at /s/ggml-vulkan.cpp:19'],
  [
    'no memory to submit',
    'out-of-memory device-lost crash',
    `radv/amdgpu: Not enough memory for command submission.\n${LOST}`,
  ],
  [
    'the OOM killer',
    'out-of-memory',
    'Out of memory: Killed process 91 (llama-server) total-vm:9kB',
  ],
  [
    'an allocation, then its assertion',
    'out-of-memory assertion',
    `ggml_gallocr_reserve_n: failed to allocate Vulkan0 buffer of size 592512000
/s/ggml-backend.cpp:122: GGML_ASSERT(buffer) failed`,
  ],
  ['GGML_ABORT', 'assertion', 'D:\\a\\ggml\\src\\ggml-vulkan\\ggml-vulkan.cpp:5120: fatal error'],
  ['its message', 'assertion', '/s/src/ggml-vulkan/ggml-vulkan.cpp:5120: unsupported type'],
  ['MSVC assert', 'assertion', 'Assertion failed: n > 0, file C:\\s\\llama.cpp, line 9'],
  ['a shell', 'crash', 'run.sh: line 4:  812 Segmentation fault      ./llama-cli'],
  ['a step of CI', 'crash', '##[error]Process completed with exit code 139.'],
  ['ollama', 'crash', 'llama runner process has terminated: exit status 0xc0000409'],
  ['NaN', 'wrong-result', '[EXP] NaN at index 3 (Vulkan0=nan CPU=1.0)   EXP(type=f16): FAIL'],
  ['garbled text', 'wrong-result', `> Hello\n${'G'.repeat(80)}`],
  [
    'a failure on lavapipe',
    'wrong-result no-gpu',
    `${BANNER(0, 'llvmpipe (LLVM 19, 256 bits)', 'llvmpipe')}\n  ADD(type=f32): FAIL`,
  ],
  ['free over total', 'memory-accounting', '  Vulkan0: Arc B390 (37068 MiB, 47880 MiB free)'],
  [
    'a wrapped remainder',
    'memory-accounting',
    'print: |   - Vulkan1 (T1000) |  4342 = 3808 + (5714 = 3577 + 2048 + 88) + 17592186039235 |',
  ],
  ['a test of CTest', 'wrong-result', CTEST_FAILED],
  ["CTest's list", 'wrong-result', 'The following tests FAILED:\n\t 27 - test-opt (Failed)'],
  ["a row of CTest's list", 'wrong-result', '\t 27 - test-opt (Failed)      main'],
  ["CTest's totals", 'wrong-result', '97% tests passed, 1 tests failed out of 30'],
  ['CTest going on', 'wrong-result', `${CTEST_FAILED}\n      Start 28: test-rope`],
  ['CTest with a cause', 'device-lost crash', `${CTEST_FAILED}\n${LOST}`],
  ['CTest with no case', 'incomplete', `  no test case ran\n${CTEST_FAILED}`],
  ['CTest out of time', 'incomplete', 'The following tests FAILED:\n\t 27 - test-opt (Timeout)'],
  ['a clean CTest', 'none', '100% tests passed, 0 tests failed out of 30'],
  ['a cancelled job', 'incomplete', '##[error]The operation was canceled.'],
  ['a stuck prompt', 'incomplete', 'slot update_slots: id 0 | prompt processing progress, 0.4\n^C'],
  ['a stuck build', 'incomplete', '[ 16%] Generate vulkan shaders'],
  [
    'only unsupported cases',
    'incomplete',
    `  no test case ran: the selected test cases are not supported
  Backend Vulkan0: FAIL
1/2 backends passed`,
  ],
  ['a finished build', 'none', '[8/9] Building CXX object x.o\n[9/9] Linking CXX executable t'],
  [
    "a compiler's warning",
    'none',
    `/s/ggml-vulkan.cpp:88:5: warning: comparison of different signs
   88 |     GGML_ASSERT(n <= device->properties.limits.maxComputeWorkGroupCount[0]);
/s/ggml-vulkan.cpp:70: note: declared here
-- Could NOT find OpenMP (missing: OpenMP_C_FOUND)
-- Performing Test HAVE_SVE - Failed`,
  ],
  [
    'a healthy boot',
    'none',
    `Kernel command line: amdgpu.lockup_timeout=10000 amdgpu.gpu_recovery=1
amdgpu 0000:03:00.0: amdgpu: ring gfx_0.0.0 uses VM inv eng 0 on hub 0
pcieport 0000:00:01.0: AER: Corrected error received
NVRM: Xid (PCI:0000:01:00): 45, pid=4, Ch 00000010`,
  ],
  [
    'a driver that the loader skips',
    'none',
    'WARNING: [Loader Message] Code 0 : vkCreateInstance failed in ICD libvulkan_dzn.so. Skipping this driver.',
  ],
  [
    'the old pinned memory fallback',
    'none',
    `ggml_vulkan: Failed to allocate pinned memory.
ggml_vulkan: vk::Device::allocateMemory: ErrorOutOfDeviceMemory`,
  ],
  [
    'lavapipe beside a GPU',
    'none',
    `${BANNER(0, 'Arc A770', 'Mesa')}\n${BANNER(1, 'llvmpipe (LLVM 19, 256 bits)', 'llvmpipe')}`,
  ],
  [
    'a buffer near its estimate',
    'none',
    'Vulkan0 compute buffer size of 304.0 MiB, does not match expectation of 300.5 MiB',
  ],
  ['a bad model file', 'none', "llama_model_load: error loading model: unknown architecture 'x'"],
];
