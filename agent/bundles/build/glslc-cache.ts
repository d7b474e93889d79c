import { writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { quote } from 'shlex';
import which from 'which';
import { chosenTools } from '../../toolchains/toolchain.ts';
import type { BuildEnvironment } from '../../toolchains/workspace.ts';

/** Names the folder of results. Without it, the script only runs glslc. */
export const GLSLC_CACHE_VARIABLE = 'VKLAB_GLSLC_CACHE';

const SCRIPT_NAME = 'vklab-glslc';

/**
 * A result is kept under a hash of the command and of every file that glslc read for it. Asking
 * glslc for those files costs as much as compiling, so the list of the last compile is used: if it
 * is out of date, one of its files has changed too. An unknown flag, such as a search path, could
 * make other files matter. gzip's checksum shows a result that a power cut has damaged.
 */
const SCRIPT = `
set -f
output= depfile= previous=
for word; do
  case $previous:$word in
    -o:*) output=$word ;;
    -MF:*) depfile=$word ;;
    *:-o | *:-MF | *:-MD | *:-D* | *:-O* | *:-g | *:-fshader-stage=* | *:-mfmt=* | *:--target-env=*) ;;
    *:-*) exec "$glslc" "$@" ;;
  esac
  previous=$word
done
[ -d "$${GLSLC_CACHE_VARIABLE}" ] && [ "\${output:--}" != - ] || exec "$glslc" "$@"
case "$depfile: $* " in :*" -MD "*) exec "$glslc" "$@" ;; esac

hash=$(printf '%s\\0' "$PWD" "$@" | sha256sum)
list=$${GLSLC_CACHE_VARIABLE}/\${hash%% *}.d
find_result() {
  read -r _ inputs <"$list" && sums=$(sha256sum -- $inputs </dev/null) &&
    hash=$(echo "$list $sums" | sha256sum) && result=$${GLSLC_CACHE_VARIABLE}/\${hash%% *}.gz
}

if { find_result && [ -f "$result" ] && gzip -dc <"$result" >"$output"; } 2>/dev/null; then
  touch "$list" "$result"
  [ -z "$depfile" ] || exec cp "$list" "$depfile"
  exit 0
fi

[ "$depfile" ] || set -- "$@" -MD -MF "$list"
# The build must see a warning, an error or a signal just as glslc gives it.
messages=$("$glslc" "$@" 2>&1) && [ -z "$messages" ] || exec "$glslc" "$@"
{ { [ -z "$depfile" ] || cp "$depfile" "$list"; } && find_result && gzip -1 <"$output" >"$result"; } 2>/dev/null
exit 0
`;

/**
 * Puts a glslc that keeps its results into a build folder, and gives the arguments that make CMake
 * use it. There are none where it can't run, or where CMake must look for glslc itself.
 */
export async function installCachingGlslc(
  { workspace, seenAs, transport: { env } }: BuildEnvironment,
  cmakeArgs: string[],
): Promise<string[]> {
  if (process.platform !== 'linux') return [];
  const find = (name: string): Promise<string | null> =>
    which(name, { path: env.PATH, nothrow: true });
  const [glslc, hasher] = await Promise.all([
    find(chosenTools(cmakeArgs, env).glslc),
    find('sha256sum'),
  ]);
  if (!glslc || !hasher) return [];
  const text = `#!/bin/sh\nglslc=${quote(glslc)}${SCRIPT}`;
  await writeFile(join(workspace.build, SCRIPT_NAME), text, { mode: 0o755 });
  return [`-DVulkan_GLSLC_EXECUTABLE=${join(seenAs.build, SCRIPT_NAME)}`];
}
