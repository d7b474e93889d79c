import type { LogSignature } from '../rule.ts';

/** A frame, as the tools that list every thread print it. gdb may wrap one before `at` or `from`. */
export const FRAME = /#\d+:? |^\s*(at|from) |^\d+ +\S+\s+0x/;

/** gdb names the thread that took the signal. */
export const CRASHED_THREAD_NAMED: LogSignature = {
  patterns: [
    /Thread ([\d.]+) .{0,40}received signal SIG(?:SEGV|ABRT|BUS|ILL|FPE|TRAP|SYS)/,
    /\[Current thread is ([\d.]+) /,
  ],
};

/** The heading of a stack in gdb, with the thread's number. */
export const NUMBERED_THREAD: LogSignature = {
  patterns: [/\bThread ([\d.]+) \((?:Thread|LWP|process) /, /\[Switching to thread ([\d.]+) /],
};

/** The heading of a stack in coredumpctl or eu-stack, which list the crashed thread first. */
export const NEXT_THREAD: LogSignature = { patterns: [/Stack trace of thread \d/, /^TID \d+:$/] };

/** The heading of a thread that did not crash, in a tombstone, a report of macOS or lldb. */
export const OTHER_THREAD: LogSignature = {
  patterns: [/--- --- --- ---/, /^Thread \d+:(:|$)/, /^\s+thread #\d+(?!.{0,200}stop reason)/],
};

/** What follows is of the crashed thread, or of no list of threads. */
export const CRASHED_THREAD: LogSignature = {
  patterns: [/^Thread \d+ Crashed/, /^\* thread #\d/, /^\(gdb\) /],
};

/** Calls in which a thread sleeps. */
export const WAITING: LogSignature = {
  patterns: [
    /(cond|cnd|sem)_(timed|clock)?wait/,
    /condition_variable\w{0,4}(::|\d)(__)?wait/,
    /futex/,
    /psynch_cvwait/,
    /(\b|_)(p|e)?poll(_p?wait)?\b/,
    /(\b|_)p?select\b/,
    /(\b|_)(nano|u)?sleep\b/,
    /(\b|_)ioctl\b/,
    /(\b|_)syscall(_cancel\w{0,5})?\b/,
    /pthread_(join|clockjoin|barrier_wait)/,
    /(Nt|Zw)WaitFor[A-Z]/,
  ],
  within: FRAME,
};

/** Calls that only a dying thread is in, even if its last one is a wait. */
export const DYING: LogSignature = {
  patterns: [/(\b|_)abort\b/, /(\b|_)raise\b/, /<signal handler called>/, /ggml_print_backtrace/],
  within: FRAME,
};

export const THREAD_SIGNATURES = [
  CRASHED_THREAD_NAMED,
  NUMBERED_THREAD,
  NEXT_THREAD,
  OTHER_THREAD,
  CRASHED_THREAD,
  WAITING,
  DYING,
];
