/** How CMake is to build on this machine. */
export interface Toolchain {
  /** Passed to every CMake configure: the probe's and the tested project's. */
  cmakeArgs: string[];
  /** What it builds for, such as `linux-arm64`. Left out where that is this machine. */
  platform?: string;
}
