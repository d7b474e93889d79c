import { mkdir, writeFile } from 'node:fs/promises';
import { join } from 'node:path';
import { describe, expect, it } from 'vitest';
import { describeDistribution, findDistribution } from '../../../cli/setup/distribution.ts';
import { downloadPrivately } from '../../../cli/setup/private-apt.ts';
import { thisMachine } from '../../../cli/setup/this-machine.ts';
import { scratchFolder } from '../../support/vklab.ts';

const DEBIAN = 'ID=debian\nVERSION_CODENAME=bookworm\n';

describe("finding the distribution's archive", () => {
  it('passes over other publishers that use the same suite name', () => {
    const sources = [
      'bookworm https://vendor.example/apt/',
      'bookworm mirror+file:/etc/apt/mirrors/debian.list/',
      'bookworm-updates mirror+file:/etc/apt/mirrors/debian.list/',
      'bookworm-updates mirror+file:/etc/apt/mirrors/debian.list/',
      'bookworm-security https://security.example/',
    ];
    expect(describeDistribution(DEBIAN, sources.join('\n'))).toMatchObject({
      mirrors: ['mirror+file:/etc/apt/mirrors/debian.list/'],
      newerSuite: 'trixie',
      sourceSuites: ['trixie-backports', 'bookworm'],
    });
  });

  it('takes a suite under its alias, and never an installation disc', () => {
    const sources = 'bookworm cdrom://[Debian 12]/\nstable https://mirror.example/debian/';
    expect(describeDistribution(DEBIAN, sources).mirrors).toEqual([
      'https://mirror.example/debian/',
    ]);
  });

  it("stays with Ubuntu's archive on Ubuntu's derivatives", () => {
    const mint = 'ID=linuxmint\nVERSION_CODENAME=wilma\nUBUNTU_CODENAME="noble"\n';
    const sources = 'wilma https://mint.example/\nnoble https://mirror.example/ubuntu/';
    expect(describeDistribution(mint, sources)).toMatchObject({
      mirrors: ['https://mirror.example/ubuntu/'],
      keyring: expect.stringContaining('ubuntu-archive-keyring'),
      components: ['main', 'universe'],
    });
  });

  it('says so when there is none', () => {
    expect(() => describeDistribution(DEBIAN, '')).toThrow('no Debian or Ubuntu archive');
  });
});

it('refuses to download from an archive that is not signed', async () => {
  const folder = await scratchFolder();
  await mkdir(join(folder, 'dists/newer'), { recursive: true });
  await writeFile(join(folder, 'dists/newer/Release'), 'Suite: newer\nComponents: main\n');
  const machine = thisMachine();
  const distribution = { ...(await findDistribution(machine)), mirrors: [`file:${folder}`] };
  const download = { distribution, suite: 'newer', what: 'packages', names: ['glslc'] };
  const inEnglish = { ...machine, env: { ...machine.env, LC_ALL: 'C' } };
  await expect(downloadPrivately(download, folder, inEnglish)).rejects.toThrow('is not signed');
});
