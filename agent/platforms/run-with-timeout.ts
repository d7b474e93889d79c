import { execa } from 'execa';

/** Runs one of the system's tools, and gives the lines of its stdout, or null if time runs out. */
export async function runWithin(
  ms: number,
  file: string,
  args: string[],
  env: NodeJS.ProcessEnv,
): Promise<{ failed: boolean; stdout: string[] } | null> {
  const tool = execa(file, args, {
    env,
    extendEnv: false,
    stdin: 'ignore',
    lines: true,
    reject: false,
  });
  let timer: NodeJS.Timeout | undefined;
  const tooLate = new Promise<null>((resolve) => {
    timer = setTimeout(resolve, ms, null);
  });
  const result = await Promise.race([tool, tooLate]).finally(() => clearTimeout(timer));
  if (result) return { failed: result.failed, stdout: result.stdout ?? [] };
  // One that is stuck in the kernel ignores even this, so its end is not waited for.
  tool.kill('SIGKILL');
  tool.unref();
  for (const stream of [tool.stdout, tool.stderr]) stream.destroy();
  return null;
}
