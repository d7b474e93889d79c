import { type Command, InvalidArgumentError, Option } from 'commander';
import { wordsOf } from '../../core/options/syntaxes.ts';
import { platformSchema } from '../../core/protocol/build.ts';

export function addBuildingOptions(command: Command): void {
  const never = new Option('--no-build', "compile nothing, and take the lab's builds");
  command
    .option(
      '--build-for <platforms>',
      'as an approved builder, build for these too, such as linux-arm64,win32-x64',
      addPlatforms,
    )
    .addOption(
      new Option('--build-only', 'offer no GPU, and only build once approved').conflicts([
        'ssh',
        'adb',
      ]),
    )
    .addOption(never.conflicts(['buildFor', 'buildOnly']));
}

function addPlatforms(list: string, earlier: string[] = []): string[] {
  const platforms = wordsOf(list.toLowerCase());
  if (platforms.every((it) => platformSchema.safeParse(it).success))
    return [...earlier, ...platforms];
  throw new InvalidArgumentError('It must list platforms, such as linux-arm64.');
}
