/** What set-up unpacked into vklab's own folder because the system's copy is too old. */
export interface Toolchain {
  /** Passed to every CMake configure: the probe's and the tested project's. */
  cmakeArgs: string[];
}
