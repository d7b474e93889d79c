/** All that vklab knows of a maker of GPUs. It runs nothing, so it serves a remote host too. */
export interface Vendor {
  /** From PCI, or from Khronos for a maker that has none. */
  id: number;
  /** What `vklab.yml` selects it by. */
  name: string;
  /** Finds it in a device's name. */
  brands?: RegExp;
  /** Finds one of its drivers in a line of a system's log. */
  kernelDrivers?: RegExp;
  /** The device's architecture is the first that has a matching hint. */
  architectures?: Record<string, ArchitectureHint[]>;
  /** For those of its drivers that pack their version in a way of their own. */
  packings?: VersionPacking[];
  /** Tried in turn, until one tells something. */
  sensors?: Sensor[];
}

/** A pattern of the device's name, or a range of device ids. */
export type ArchitectureHint = RegExp | [first: number, last: number];

export interface VersionPacking {
  /** A pattern of the driver's name. */
  driver: RegExp;
  /** The width of each part, the highest first. */
  bits: number[];
  write?: (parts: number[]) => string;
}

/** Where clock, temperature and load come from. */
export type Sensor = { tool: 'nvidia-smi' | 'mthreads-gmi' | 'ioreg' } | SensorFiles;

export interface SensorFiles {
  /** A shell's pattern for the GPU's folder in sysfs. The files below are patterns within it. */
  folder: string;
  /** Holds the PCI vendor id, where the folders of other vendors' GPUs fit the pattern too. */
  vendorFile?: string;
  clockMhz?: SensorFile[];
  celsius?: SensorFile[];
  busyPercent?: SensorFile[];
  /** A pattern of the kernel's thermal zone, for a chip whose folder has no temperature. */
  thermalZone?: RegExp;
}

/** A file, and how many of its units make one of the reading's. */
export type SensorFile = [file: string, unit: number];

export const DRM_CARD = { folder: '/sys/class/drm/card?', vendorFile: 'device/vendor' };

/** How Linux shows the GPU of a system on a chip, whichever driver it has. */
export const DEVFREQ: SensorFiles = {
  folder: '/sys/class/devfreq/*gpu*',
  clockMhz: [['cur_freq', 1e6]],
  thermalZone: /gpu|g3d/i,
};
