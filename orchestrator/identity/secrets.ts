import { createHash, createHmac, randomBytes } from 'node:crypto';
import type { TokenKind } from '../../core/protocol/token.ts';

export function newSecret(kind: TokenKind | 'session' | 'link'): string {
  return `vklab_${kind}_${randomBytes(32).toString('hex')}`;
}

/** A secret that a repeated request can compute again. The lab keeps only its hash. */
export function derivedSecret(kind: TokenKind, key: string, purpose: string): string {
  return `vklab_${kind}_${createHmac('sha256', key).update(purpose).digest('hex')}`;
}

export function hashOf(secret: string): string {
  return createHash('sha256').update(secret).digest('hex');
}
