import { describe, expect, it } from 'vitest';
import { checkRequirements, findLacking } from '../../../cli/setup/check-requirements.ts';
import { setUpMachine } from '../../../cli/setup/install-requirements.ts';
import { InputError } from '../../../core/errors.ts';
import { standInMachine } from '../../support/stand-in-machine.ts';

async function prepare(options, purpose = 'lab') {
  const standIn = await standInMachine(options);
  const { dataFolder, machine } = standIn;
  return { ...standIn, setUp: () => setUpMachine({ dataFolder, purpose }, machine) };
}

describe('setting up a machine', () => {
  it('says and runs nothing when nothing is missing', async () => {
    const { setUp, said, calls } = await prepare({ isRoot: false });
    await setUp();
    expect([...said, ...(await calls('sudo')), ...(await calls('apt-get'))]).toEqual([]);
  });

  it('says what is missing, then installs only that', async () => {
    const { setUp, said, calls } = await prepare({ without: ['cmake', 'ninja', 'redis-server'] });
    await setUp();
    expect(said[0]).toMatch(/^vklab will install:\n {2}CMake .*\n {2}Ninja .*ninja-build$/);
    const [update, install] = await calls('apt-get');
    expect(update).toContain('update');
    expect(install.split(' ').filter((word) => !word.startsWith('-'))).toEqual([
      'apt-get',
      'install',
      'cmake',
      'ninja-build',
    ]);
    expect(install).toContain('--force-confold');
    expect(await calls('sudo')).toEqual([]);
  });

  it.each([
    [false, /^sudo -n env /],
    [true, /^sudo env /],
  ])('lets sudo ask for a password only on a terminal (%s)', async (hasTerminal, form) => {
    const { setUp, calls } = await prepare({ without: ['cmake'], isRoot: false, hasTerminal });
    await setUp();
    expect(await calls('sudo')).toEqual(Array(3).fill(expect.stringMatching(form)));
  });

  it('gives the command to run when sudo wants a password', async () => {
    const { setUp, script, calls } = await prepare({ without: ['cmake'], isRoot: false });
    await script('sudo', 'echo "sudo: a password is required" >&2; exit 1');
    const error = await setUp().catch((thrown) => thrown);
    expect(error).toBeInstanceOf(InputError);
    expect(error.message).toContain('a password is required');
    expect(error.message).toContain('sudo apt-get install --no-install-recommends cmake');
    expect(await calls('apt-get')).toEqual([]);
  });

  it('gives the command to run when there is no sudo', async () => {
    const { setUp } = await prepare({ without: ['cmake', 'sudo'], isRoot: false });
    await expect(setUp()).rejects.toThrow(/no sudo. As root, run:\n.*apt-get install .* cmake$/);
  });

  it('carries on past a broken source', async () => {
    const { setUp, script, said } = await prepare({ without: ['cmake'] });
    const failUpdate = '[ "$1" = update ] && { echo "E: no Release file" >&2; exit 100; }';
    await script('apt-get', `${failUpdate}\ncp "$BIN/git" "$BIN/cmake"`);
    await setUp();
    expect(said.join('\n')).toContain('E: no Release file');
  });

  it('does not carry on past Ctrl-C', async () => {
    const { setUp, script, calls } = await prepare({ without: ['cmake'] });
    await script('apt-get', 'kill -INT $$');
    await expect(setUp()).rejects.toThrow('Stopped by SIGINT.');
    expect(await calls('apt-get')).toHaveLength(1);
  });

  it("shows apt's own words when it fails", async () => {
    const { setUp, script } = await prepare({ without: ['cmake'] });
    await script('apt-get', '[ "$1" = update ] || { echo "E: disk full" >&2; exit 100; }');
    await expect(setUp()).rejects.toThrow('apt could not install cmake:\nE: disk full');
  });

  it('installs the rest when apt lacks a package, and names that one', async () => {
    const { setUp, script, calls } = await prepare({ without: ['cmake', 'ninja'] });
    const policy = (name, candidate) => `${name}:\n  Installed: (none)\n  Candidate: ${candidate}`;
    await script(
      'apt-cache',
      `echo '${policy('cmake', '3.25')}\n${policy('ninja-build', '(none)')}'`,
    );
    await expect(setUp()).rejects.toThrow(/^Still missing.*\n {2}Ninja, from .* ninja-build$/);
    expect((await calls('apt-get')).at(-1)).toMatch(/ cmake$/);
  });

  it.each([
    ['cron.service enabled', ['systemctl disable --now redis-server']],
    ['redis-server.service enabled', []],
  ])('turns off only a service that it brought (known: %s)', async (known, expected) => {
    const { setUp, script, calls } = await prepare({ without: ['redis-server'] }, 'tests');
    await script('systemctl', `echo '${known}'`);
    await setUp();
    expect(await calls('systemctl disable')).toEqual(expected);
  });

  it('says what to install where there is no apt', async () => {
    const { setUp } = await prepare({ without: ['apt-get', 'glslc'] });
    await expect(setUp()).rejects.toThrow(/Please install:\n {2}glslc .*: shaderc/);
  });

  it.each([
    ['lab', '1.1.230', {}, true],
    ['agent', '1.3.230', {}, true],
    ['lab', '1.3.255', {}, false],
    ['lab', '1.1.230', { VK_DRIVER_FILES: '/mine/lvp_icd.json' }, false],
    ['tests', '1.1.230', {}, false],
  ])('for %s with a lavapipe of %s and %o, wants a newer: %s', async (...given) => {
    const [purpose, lavapipe, variables, wanted] = given;
    const { dataFolder, machine } = await standInMachine({ lavapipe });
    const lacking = await findLacking({ dataFolder, purpose }, { ...machine.env, ...variables });
    expect(lacking.map(({ name }) => name)).toEqual(wanted ? ['Current lavapipe'] : []);
  });

  it('says what compile-only devices cost before it downloads anything', async () => {
    const { setUp, said, script } = await prepare({}, 'compile');
    await script('apt-get', 'exit 100');
    await expect(setUp()).rejects.toThrow('apt-get');
    expect(said).toEqual([expect.stringMatching(/Mesa .*65 MB.*\n.*drm-shim .*90 MB.*a minute/)]);
  });

  it.each([
    ['lab', {}, true],
    ['lab', { DATABASE_URL: 'postgresql:///lab' }, false],
    ['tests', { DATABASE_URL: 'postgresql:///lab' }, true],
    ['agent', {}, false],
  ])('for %s with %o, needs PostgreSQL: %s', async (purpose, variables, needed) => {
    const { dataFolder, machine } = await standInMachine();
    const checks = await checkRequirements(
      { dataFolder, purpose },
      { ...machine.env, ...variables },
    );
    expect(checks.some(({ name }) => name === 'PostgreSQL')).toBe(needed);
  });
});
