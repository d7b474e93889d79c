import * as z from 'zod';
import { InputError } from '../../core/errors.ts';

export interface BucketSettings {
  url: string;
  region: string;
  accessKey: string;
  secretKey: string;
}

const error = 'must look like https://HOST/BUCKET or https://BUCKET.HOST';
const word = z.string().regex(/^[!-~]+$/, 'must be ASCII characters with no space');

export const BUCKET_VARIABLES = {
  VKLAB_S3_URL: z
    .url({ protocol: /^https?$/, error })
    .regex(/^\w+:\/\/[^/@?#]+(\/[\w.-]+)?\/?$/, error)
    .optional(),
  VKLAB_S3_REGION: word.default('us-east-1'),
  VKLAB_S3_ACCESS_KEY: word.optional(),
  VKLAB_S3_SECRET_KEY: word.optional(),
};

/** These are all that is ever used: no AWS variable, profile or metadata service is consulted. */
export function bucketSettingsOf(
  given: z.infer<z.ZodObject<typeof BUCKET_VARIABLES>>,
): BucketSettings | undefined {
  const { VKLAB_S3_URL: url, VKLAB_S3_REGION: region } = given;
  const { VKLAB_S3_ACCESS_KEY: accessKey, VKLAB_S3_SECRET_KEY: secretKey } = given;
  if (url && accessKey && secretKey) return { url, region, accessKey, secretKey };
  if (!url && !accessKey && !secretKey) return undefined;
  throw new InputError(
    'VKLAB_S3_URL, VKLAB_S3_ACCESS_KEY and VKLAB_S3_SECRET_KEY must be set together.',
  );
}
