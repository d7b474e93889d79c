const TIMEOUT_MS = 15_000;
const MAX_WAIT_MS = 3600_000;

/** Why a message was not taken. It never holds the webhook's address, which is a secret. */
export interface Undelivered {
  reason: string;
  /** How long the receiver asked to be left alone. */
  waitMs: number;
}

/** Posts a message to a Slack-compatible webhook. Null means that it was taken. */
export async function postMessage(
  url: string,
  text: string,
  stopping: AbortSignal,
): Promise<Undelivered | null> {
  try {
    const response = await fetch(url, {
      method: 'POST',
      headers: { 'content-type': 'application/json' },
      body: JSON.stringify({ text, unfurl_links: false }),
      // A redirect may lead to a page, whose 200 would pass for success.
      redirect: 'manual',
      signal: AbortSignal.any([stopping, AbortSignal.timeout(TIMEOUT_MS)]),
    });
    await response.body?.cancel();
    if (response.ok) return null;
    const asked = Number(response.headers.get('retry-after')) * 1000;
    const waitMs = Math.min(asked || 0, MAX_WAIT_MS);
    return { reason: `It answered ${response.status}.`, waitMs };
  } catch (error) {
    const { name, cause } = error as Error & { cause?: { code?: string } };
    return { reason: `It did not answer (${cause?.code ?? name}).`, waitMs: 0 };
  }
}
