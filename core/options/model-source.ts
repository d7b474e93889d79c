import * as z from 'zod';

export const isUrl = (source: string): boolean => /^https?:\/\//i.test(source);

export const modelSchema = z
  .object({
    /** A GGUF file on the agent's machine, or an HTTP or HTTPS address. */
    source: z.string().min(1, 'names no model').max(4096),
    sha256: z
      .string()
      .regex(/^[0-9a-f]{64}$/, 'has a SHA-256 that is not 64 hexadecimal digits')
      .optional(),
  })
  .refine(({ source }) => !isUrl(source) || URL.canParse(source), 'is not a valid URL')
  .refine(({ source, sha256 }) => !isUrl(source) || sha256, 'is a URL, and so needs a SHA-256');

export type Model = z.infer<typeof modelSchema>;

/** Takes apart what a person writes for a model: `PATH`, or `URL#sha256=HEX`. */
export function modelOf(text: string): Model {
  const [source = '', sha256] = text.trim().split(/#sha256=/i);
  return { source, sha256: sha256?.toLowerCase() };
}

export const modelsSchema = z.array(modelSchema).max(16, 'names more than 16 models');

/** As a person writes a model or an archive. */
export function sourceText({ source, sha256 }: Model): string {
  return sha256 ? `${source}#sha256=${sha256}` : source;
}

/** Each source's file name, less what is `unfit`, and numbered where two have the same. */
export function labelsOf(models: Model[], unfit: RegExp): Map<string, string> {
  const labels = new Map<string, string>();
  for (const source of new Set(models.map((model) => model.source))) {
    const path = isUrl(source) ? new URL(source).pathname : source;
    const name = path.replace(/^.*[/\\]/s, '').replace(unfit, '_') || 'model';
    const isTaken = [...labels.values()].includes(name);
    labels.set(source, isTaken ? `${name} ${labels.size + 1}` : name);
  }
  return labels;
}
