import { open } from 'node:fs/promises';
import { partsOfPlatform } from '../../../core/devices/platform.ts';

const HEADER_BYTES = 4096;

/** The numbers by which each format of executable names a CPU. */
const ELF: Record<number, string> = { 40: 'arm', 62: 'x64', 183: 'arm64', 243: 'riscv64' };
const PE: Record<number, string> = { 34404: 'x64', 43620: 'arm64' };
const MACH_O: Record<number, string> = { 16777223: 'x64', 16777228: 'arm64' };
const FORMATS: Record<string, string> = { win32: 'Windows', darwin: 'macOS' };

/** What a program is, such as `ELF code for arm64`, when that can't run on the platform. */
export async function foreignKindOf(file: string, platform: string): Promise<string | null> {
  const { os, arch } = partsOfPlatform(platform);
  const kind = kindOf(await headerOf(file));
  if (!kind) return null;
  const fits = kind.format === (FORMATS[os] ?? 'ELF') && (kind.arch ?? arch) === arch;
  return fits ? null : `${kind.format} code for ${kind.arch ?? 'another CPU'}`;
}

async function headerOf(file: string): Promise<Buffer> {
  const handle = await open(file);
  const { buffer } = await handle.read(Buffer.alloc(HEADER_BYTES)).finally(() => handle.close());
  return buffer;
}

function kindOf(header: Buffer): { format: string; arch?: string } | null {
  if (header.toString('latin1', 0, 4) === '\x7fELF') {
    return { format: 'ELF', arch: ELF[header.readUInt16LE(18)] };
  }
  if (header.readUInt32LE(0) === 0xfeed_facf) {
    return { format: 'macOS', arch: MACH_O[header.readUInt32LE(4)] };
  }
  if (header.toString('latin1', 0, 2) !== 'MZ') return null;
  const machineAt = Math.min(header.readUInt32LE(0x3c) + 4, HEADER_BYTES - 2);
  return { format: 'Windows', arch: PE[header.readUInt16LE(machineAt)] };
}
