import { createHmac, randomUUID } from 'node:crypto';

export const WEBHOOK_SECRET = 'a secret of the test';

export function signed(event: string, body: string, secret = WEBHOOK_SECRET) {
  const headers = {
    'content-type': 'application/json',
    'x-github-event': event,
    'x-github-delivery': randomUUID(),
    'x-hub-signature-256': `sha256=${createHmac('sha256', secret).update(body).digest('hex')}`,
  };
  return { headers, body };
}

export async function deliver(labUrl: string, delivery: ReturnType<typeof signed>) {
  const response = await fetch(`${labUrl}/api/github/webhook`, { method: 'POST', ...delivery });
  return { status: response.status, ...(await response.json()) };
}
