import type { Sign } from '../rule.ts';

/** The kernel's and systemd's reports of a death. They name the process, and may be of any. */
const REPORTS = [
  /\[\d+\]: segfault at /,
  /\btraps: .{1,32}\[\d+\] /,
  /Process \d+ \(.{1,32}\) of user \d+ /,
  /\.service: (Main|Control) process exited/,
];

/** In the name of a process or unit, or of the library that it died in. */
const OURS = /ggml|llama|whisper|kobold|test-|\b(sd|main|server)[-.[)]/;

/** Output of one of ggml's own programs, or of a run that got to its end. */
export const KNOWN_PROGRAM: Sign = {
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

/** Such a death may be of a program that embeds ggml, unless the log shows `KNOWN_PROGRAM`. */
export function isBystanderDeath(line: string): boolean {
  return REPORTS.some((report) => report.test(line)) && !OURS.test(line);
}
