import type * as z from 'zod';
import { InputError } from '../errors.ts';
import { listed } from '../text-format.ts';
import { type CapabilityBlock, type ProfileFile, profileFileSchema } from './profile-schema.ts';
import { type Twin, twinSchema } from './twin.ts';

/** A GPU has some 1,000 members and extensions in all. */
const MAX_VALUES = 3000;

/** Reads a parsed file in the Vulkan Profiles format. A mistake is thrown with its field. */
export function twinOfProfile(json: unknown, name: string): Twin {
  const { data: file, error } = profileFileSchema.safeParse(json);
  if (!file) throw new InputError(error.issues.slice(0, 1).map(describeIssue).join(''));
  const chosen = topProfile(file);
  const blocks = blocksOf(file, chosen);

  const limits = new Map<string, number | number[]>();
  const features = new Map<string, boolean>();
  const entries = blocks.flatMap((block) => [...block.features, ...block.properties]);
  for (const [member, value] of entries) {
    if (typeof value !== 'boolean') limits.set(member, value);
    // Structures of rival extensions share names, and a GPU may have only one of them.
    else features.set(member, value || features.get(member) === true);
  }
  const vendorId = twinSchema.shape.vendorId.safeParse(limits.get('vendorID')).data;
  limits.delete('vendorID');
  const offered = blocks.flatMap(({ extensions }) => Object.keys(extensions));
  const extensions = new Map([
    ...offered.map((extension) => [extension, true] as const),
    ...file.vklab.lacks.map((extension) => [extension, false] as const),
  ]);

  const values = limits.size + features.size + extensions.size + file.vklab.heaps.length;
  if (values === 0) throw new InputError(`\`profiles.${chosen}.capabilities\` imposes nothing`);
  if (values > MAX_VALUES) throw new InputError(`\`capabilities\` has over ${MAX_VALUES} values`);
  return {
    name,
    label: (file.profiles[chosen]?.label ?? name).slice(0, 256),
    limits: Object.fromEntries(limits),
    features: Object.fromEntries(features),
    extensions: Object.fromEntries(extensions),
    lacksOtherExtensions: offered.length > 0,
    ...(vendorId && { vendorId }),
    heaps: file.vklab.heaps,
  };
}

function describeIssue(issue: z.core.$ZodIssue): string {
  const field = (...rest: string[]): string =>
    `\`${[...issue.path, ...rest].join('.').slice(0, 300)}\``;
  if (issue.code === 'unrecognized_keys')
    return `${field(...issue.keys.slice(0, 1))} is not a known field`;
  const { message } = issue.code === 'invalid_key' ? (issue.issues[0] ?? issue) : issue;
  return `${issue.path.length > 0 ? field() : 'the file'} ${message}`;
}

/** The one that no other builds on. */
function topProfile({ profiles }: ProfileFile): string {
  const builtOn = new Set(Object.values(profiles).flatMap((profile) => profile.profiles));
  const tops = Object.keys(profiles).filter((name) => !builtOn.has(name));
  const [top] = tops;
  if (top !== undefined && tops.length === 1) return top;
  const found = tops.length > 0 ? listed(tops.slice(0, 8)) : 'none';
  throw new InputError(`\`profiles\` must describe one GPU, and has ${found}`);
}

/** Those of the profiles that it builds on come first, so that its own values win. */
function blocksOf(file: ProfileFile, top: string): CapabilityBlock[] {
  const profiles = new Map(Object.entries(file.profiles));
  const blocks = new Map(Object.entries(file.capabilities));
  const lineage = new Set([top]);
  // A set's loop also reaches what is added during it.
  for (const name of lineage) {
    for (const parent of profiles.get(name)?.profiles ?? []) {
      if (!profiles.has(parent)) throw missing(`profiles.${name}.profiles`, parent);
      lineage.add(parent);
    }
  }
  const used = [...lineage].reverse().flatMap((name) =>
    (profiles.get(name)?.capabilities ?? []).map((choices) => {
      const [first = ''] = [choices].flat();
      const block = blocks.get(first);
      if (!block) throw missing(`profiles.${name}.capabilities`, first);
      return block;
    }),
  );
  return [...new Set(used)];
}

function missing(field: string, name: string): InputError {
  return new InputError(
    `\`${field}\` names \`${name.slice(0, 256)}\`, which the file does not have`,
  );
}
