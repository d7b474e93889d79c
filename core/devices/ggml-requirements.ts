import type { Device } from './device.ts';

// ggml refuses to start under an older loader. It passes over a device without 16-bit storage,
// which it asks for through a structure of Vulkan 1.2.

function isBelowVulkan12(version: string): boolean {
  const [major = 0, minor = 0] = version.split('.').map(Number);
  return major < 1 || (major === 1 && minor < 2);
}

/** Why ggml can't run under a loader of this version, or null if it can. */
export function loaderShortfall(version: string, os: string): string | null {
  if (!isBelowVulkan12(version)) return null;
  const remedy = os === 'android' ? 'Android has that from version 13.' : 'Update the loader.';
  return `The Vulkan loader is version ${version}, and ggml needs 1.2. ${remedy}`;
}

/** Why ggml can't use this device, or null if it can. */
export function deviceShortfall({ name, apiVersion, features }: Device): string | null {
  if (isBelowVulkan12(apiVersion)) return `${name} has Vulkan ${apiVersion}, and ggml needs 1.2.`;
  if (features.storageBuffer16BitAccess !== false) return null;
  return `${name} has no 16-bit storage (storageBuffer16BitAccess), which ggml needs.`;
}
