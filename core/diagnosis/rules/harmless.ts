/** Lines that read like failures, and stand in the logs of healthy runs too. */
const HARMLESS = [
  // ggml falls back to ordinary memory, or to copying.
  /allocate .{0,24}pinned memory/i,
  /ggml_vulkan: Failed (getMemoryHostPointerPropertiesEXT|ggml_vk_create_buffer)/,
  /ggml_vulkan: .{0,120}using (generic all-reduce|staging)/,
  /failed to mlock/,
  // The loader tries every installed driver, and those of absent GPUs complain.
  /\(VK_ERROR_INCOMPATIBLE_DRIVER\)/,
  /(WARNING|INFO|DEBUG)\b.{0,20}\[Loader Message\]/,
  /Skipping this (driver|layer)/,
  /Validation (Warning|Performance Warning|Information)/,
  /^\s*The Vulkan spec states/,
  // Another backend that this machine has no use for.
  /ggml_(cuda|sycl|opencl)\w{0,20}: (failed to init|no |plat?form)/i,
  // A model's metadata can say anything.
  /llama_model_loader: - kv /,
  // Source that a compiler quotes, and steps that make is told to pass over.
  /^ {0,6}\d{1,6} \| {3}/,
  /Error \d+ \(ignored\)/,
];

/** Older releases gave the reason for falling back from pinned memory on the next line. */
const PINNED_FALLBACK = /Failed to allocate pinned memory\.$/;
const REASON = /ggml_vulkan: .{0,120}: Error[A-Z]/;

export function isHarmless(line: string, previous: string): boolean {
  if (PINNED_FALLBACK.test(previous) && REASON.test(line)) return true;
  return HARMLESS.some((pattern) => pattern.test(line));
}
