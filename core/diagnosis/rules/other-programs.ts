import { captureOf, type LogSignature } from '../rule.ts';

/** The kernel's and systemd's reports of a death. They name the process, and may be of any. */
const REPORTS = [
  /\[\d+\]: segfault at /,
  /\btraps: .{1,32}\[\d+\] /,
  /Process \d+ \(.{1,32}\) of user \d+ /,
  /\.service: (Main|Control) process exited/,
];

/** In the name of a process or unit, or of the library that it died in. */
const OURS = /ggml|llama|whisper|kobold|test-|\b(sd|main|server)([-.[)]|$)/;

/** Output of one of ggml's own programs, or of a run that got to its end. */
export const KNOWN_PROGRAM: LogSignature = {
  patterns: [
    /Backend \d+\/\d+/,
    /\d (tests|backends) passed/,
    /^main: /,
    /^srv /,
    /^\[GIN\] /,
    /total time = /,
    /^build: [\da-f]+ \(\d+\)$/,
    /^save result /,
  ],
};

/** A crash of a program with an unknown name. It may embed ggml, unless `KNOWN_PROGRAM` shows. */
export function isOtherProgramsCrash(line: string): boolean {
  return REPORTS.some((report) => report.test(line)) && !OURS.test(line);
}

/** A GPU error in one line, with the program whose work it was. */
export const NAMED_GPU_ERROR: LogSignature = {
  patterns: [
    // Only the Xids of one channel. The others are of the whole GPU, whoever met them first.
    /NVRM: Xid \([^)]{1,40}\): (?:8|13|31|32|43|69|109), pid=\d+, name=([^,]{1,32})/,
    /Fence expiration time ?out i915-(?:[\da-f:.]{12}|\w+):(.{1,32})\[\d+\]/,
    /nouveau .{0,200} channel \d+ \[\w+ (.{1,32})\[\d+\]\]/,
  ],
};

/** The first line of a report that takes several. */
export const REPORT_START: LogSignature = {
  patterns: [
    /\bring \S{1,40} timeout/,
    /\[(gfxhub|mmhub)\d?\] .{0,12}page fault/,
    /GPU fault detected/,
    /Resetting \w+ for /,
    /Engine (reset: engine_class|memory CAT error)/,
    /hangcheck detected/,
  ],
};

/** The line that names such a report's program: its first one, or one just after. */
export const REPORT_NAME: LogSignature = {
  patterns: [
    /\b(?:in|for|information:) process (\S.{0,31}?) pid \d/,
    /\bProcess (\S.{0,31}?) pid \d+ thread /,
    /GPU HANG: ecode \S+ in (.{1,32}) \[\d+\]/,
    /\] (.{1,32})\[\d+\] context reset due to GPU hang/,
    /Timedout job: .{0,120} in (.{1,32}) \[\d+\]/,
    /offending task: ([^(]{1,32}) \(/,
  ],
};

/** The details and the recovery that follow. A recovery that fails harms every program. */
export const REPORT_REST: LogSignature = {
  patterns: [
    /_PROTECTION_FAULT_(STATUS|ADDR)/,
    /GPU reset(\(\d+\))? (begin|succeeded)/,
    /lost due to GPU reset/,
    /\b[Rr]ing \S{1,40} reset succeeded/,
    /device wedged, but recovered/,
    /hangcheck recover/,
  ],
};

/** Failures of ggml that no error on the GPU explains, whichever program it runs in. */
export const OWN_FAILURE: LogSignature = {
  patterns: [
    /ErrorOutOf(Device|Host)Memory/,
    /emory allocation of size \d+ failed/,
    /(failed|unable) to allocate \w+ buffer/,
    /std::bad_alloc/,
    /GGML_ASSERT/,
  ],
};

export const ATTRIBUTION_SIGNATURES = [
  KNOWN_PROGRAM,
  NAMED_GPU_ERROR,
  REPORT_START,
  REPORT_NAME,
  REPORT_REST,
  OWN_FAILURE,
];

/** Runtimes that ggml's bindings load into, and what a kernel prints when it has no name. */
const MAYBE_OURS = /^(python|node|java|dotnet|<unknown>|kworker|no process)/;

export function namesOtherProgram(signature: LogSignature, line: string): boolean {
  const name = captureOf(signature, line);
  return name !== null && !OURS.test(name) && !MAYBE_OURS.test(name);
}
