import { onTestFinished } from 'vitest';

/** Calls a lab as a browser on its pages does: with cookies and an origin, and with no token. */
export function visitorOf(lab) {
  const cookies = new Map<string, string>();
  const visitor = {
    cookies,

    async fetch(route, body?, headers = {}) {
      const [method, path] = route.split(' ');
      const response = await fetch(lab.server.url + path, {
        method,
        redirect: 'manual',
        body: body && JSON.stringify(body),
        headers: {
          cookie: [...cookies].map((pair) => pair.join('=')).join('; '),
          ...(method !== 'GET' && { origin: lab.server.url }),
          ...(body && { 'content-type': 'application/json' }),
          ...headers,
        },
      });
      for (const line of response.headers.getSetCookie()) {
        const [name, value] = line.split(';')[0].split('=');
        if (value) cookies.set(name, value);
        else cookies.delete(name);
      }
      return response;
    },

    async call(route, body?, headers?) {
      const response = await visitor.fetch(route, body, headers);
      const text = await response.text();
      const isJson = response.headers.get('content-type')?.includes('json');
      const { status } = response;
      return { status, headers: response.headers, text, body: isJson ? JSON.parse(text) : text };
    },

    /** Opens the stream of hints, which gather in `hints` until it has `ended`. */
    async listen() {
      const { body } = await visitor.fetch('GET /api/events');
      const reader = body.pipeThrough(new TextDecoderStream()).getReader();
      const stream = { hints: [], ended: false };
      onTestFinished(() => reader.cancel().catch(() => {}));
      void (async () => {
        let text = '';
        for (let read = await reader.read(); !read.done; read = await reader.read()) {
          text += read.value;
          stream.hints = [...text.matchAll(/^data: (.+)\n\n/gm)].map(([, json]) =>
            JSON.parse(json),
          );
        }
        stream.ended = true;
      })().catch(() => {});
      return stream;
    },
  };
  return visitor;
}

export async function signedIn(lab, secret = lab.server.adminToken) {
  const visitor = visitorOf(lab);
  await visitor.call('POST /api/session', { secret });
  return visitor;
}
