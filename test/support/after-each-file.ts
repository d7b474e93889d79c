const resets: Array<() => unknown> = [];

/**
 * Test files share a process, where a module is loaded once. A hook at its top would serve only the
 * first file, and its state would reach the next.
 */
export function afterEachFile(reset: () => unknown) {
  resets.push(reset);
}

export async function resetModules() {
  for (const reset of resets) await reset();
}
