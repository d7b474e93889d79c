/** What builds and Vulkan programs never need, with each call's number on x64 and on arm64. */
const DENIED = {
  // Other processes
  ptrace: [101, 117],
  process_vm_readv: [310, 270],
  process_vm_writev: [311, 271],
  pidfd_getfd: [438, 438],
  // Large parts of the kernel, in which flaws are often found
  bpf: [321, 280],
  perf_event_open: [298, 241],
  userfaultfd: [323, 282],
  io_uring_setup: [425, 425],
  io_uring_enter: [426, 426],
  io_uring_register: [427, 427],
  add_key: [248, 217],
  request_key: [249, 218],
  keyctl: [250, 219],
  fanotify_init: [300, 262],
  memfd_secret: [447, 447],
  modify_ldt: [154, null],
  uselib: [134, null],
  // Mounts
  mount: [165, 40],
  umount2: [166, 39],
  pivot_root: [155, 41],
  chroot: [161, 51],
  open_tree: [428, 428],
  move_mount: [429, 429],
  fsopen: [430, 430],
  fsconfig: [431, 431],
  fsmount: [432, 432],
  fspick: [433, 433],
  mount_setattr: [442, 442],
  open_by_handle_at: [304, 265],
  // Namespaces. A filter can't read the flags of clone3, and libc falls back to clone.
  unshare: [272, 97],
  setns: [308, 268],
  clone3: [435, 435],
  // The machine
  init_module: [175, 105],
  finit_module: [313, 273],
  delete_module: [176, 106],
  kexec_load: [246, 104],
  kexec_file_load: [320, 294],
  reboot: [169, 142],
  swapon: [167, 224],
  swapoff: [168, 225],
  acct: [163, 89],
  syslog: [103, 116],
  quotactl: [179, 60],
  quotactl_fd: [443, 443],
  iopl: [172, null],
  ioperm: [173, null],
} satisfies Calls;

/** They hold memory that no process has to map or keep open, so only a cgroup can count it. */
const SYSTEM_V = { shmget: [29, 194], msgget: [68, 186] } satisfies Calls;

/** Some of their arguments are denied. */
const CHECKED = { clone: [56, 220], ioctl: [16, 29], socket: [41, 198] } satisfies Calls;

export const SYSTEM_CALLS: Calls = { ...DENIED, ...SYSTEM_V, ...CHECKED };

type Calls = Record<string, [x64: number, arm64: number | null]>;

/** The column above, and the kernel's AUDIT_ARCH value, by Node's name for the CPU. */
const ARCHITECTURES: Partial<Record<string, { column: 0 | 1; audit: number }>> = {
  x64: { column: 0, audit: 0xc000_003e },
  arm64: { column: 1, audit: 0xc000_00b7 },
};

/** The last call of Linux 6.13. Nobody has vetted later ones, and x32's numbers are higher too. */
const LAST_KNOWN_CALL = 466;

const CLONE_NEW_NAMESPACES = 0x7e02_0000;
/** TIOCSTI and TIOCLINUX, which type into a terminal. */
const TERMINAL_INPUT = [0x5412, 0x541c];
/** AF_UNIX, AF_INET, AF_INET6 and AF_NETLINK. Any other can make the kernel load a module. */
const SOCKET_FAMILIES = [1, 2, 10, 16];

/** One instruction of classic BPF. A jump says how many of the next ones to skip. */
type Instruction = [code: number, skipIfTrue: number, skipIfFalse: number, value: number];

/** Offsets in the kernel's `seccomp_data`. Only an argument's low half counts for these calls. */
const OFFSETS = { call: 0, architecture: 4, firstArgument: 16, secondArgument: 24 };
const JUMPS = { equals: 0x15, exceeds: 0x25, hasAnyBit: 0x45 };

const load = (field: keyof typeof OFFSETS): Instruction => [0x20, 0, 0, OFFSETS[field]];
const ALLOW: Instruction = [0x06, 0, 0, 0x7fff_0000];
const KILL: Instruction = [0x06, 0, 0, 0x8000_0000];
/** With ENOSYS, as by a kernel that lacks the call, which libraries are prepared for. */
const REFUSE: Instruction = [0x06, 0, 0, 0x0005_0000 + 38];

function when(test: keyof typeof JUMPS, value: number, ...then: Instruction[]): Instruction[] {
  return [[JUMPS[test], 0, then.length, value], ...then];
}

export const hasSeccompFilter = (): boolean => process.arch in ARCHITECTURES;

/** The program for bubblewrap's `--seccomp`. On a CPU with no table here it allows all. */
export function seccompFilter({ hasCgroup }: { hasCgroup: boolean }): Buffer {
  const architecture = ARCHITECTURES[process.arch];
  if (!architecture) return encode([ALLOW]);
  const { column, audit } = architecture;
  const denied = Object.values({ ...DENIED, ...(!hasCgroup && SYSTEM_V) });
  const check = (call: keyof typeof CHECKED, ...steps: Instruction[]): Instruction[] =>
    when('equals', CHECKED[call][column], ...steps);
  const ifAnyOf = (values: number[], action: Instruction): Instruction[] =>
    values.flatMap((value) => when('equals', value, action));
  return encode([
    // A 32-bit program has other numbers for the same calls.
    load('architecture'),
    [JUMPS.equals, 1, 0, audit],
    KILL,
    load('call'),
    ...check('ioctl', load('secondArgument'), ...ifAnyOf(TERMINAL_INPUT, REFUSE), ALLOW),
    ...check('socket', load('firstArgument'), ...ifAnyOf(SOCKET_FAMILIES, ALLOW), REFUSE),
    ...check(
      'clone',
      load('firstArgument'),
      ...when('hasAnyBit', CLONE_NEW_NAMESPACES, REFUSE),
      ALLOW,
    ),
    ...when('exceeds', LAST_KNOWN_CALL, REFUSE),
    ...ifAnyOf(
      denied.flatMap((numbers) => numbers[column] ?? []),
      REFUSE,
    ),
    ALLOW,
  ]);
}

function encode(program: Instruction[]): Buffer {
  const bytes = Buffer.alloc(8 * program.length);
  for (const [index, [code, skipIfTrue, skipIfFalse, value]] of program.entries()) {
    bytes.writeUInt16LE(code, 8 * index);
    bytes.set([skipIfTrue, skipIfFalse], 8 * index + 2);
    bytes.writeUInt32LE(value, 8 * index + 4);
  }
  return bytes;
}
