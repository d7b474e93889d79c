import type { Finding } from '../../diagnosis/finding.ts';

/** Such as `maxStorageBufferRange is` and `shaderFloat16, which`, in an objection. */
const LIMIT = /\w+(?= is \d+ on |, which .* lacks)/;

/** Equal for two failures of a case if one on base excuses the other on head. */
export function causeOf({ kind, summary }: Finding): string {
  return kind === 'device-limit' ? `${kind} ${LIMIT.exec(summary)?.[0]}` : kind;
}
