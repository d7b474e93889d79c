import { text } from 'node:stream/consumers';
import { execa } from 'execa';

/** Answers a request of git's smart HTTP protocol from the repository in `folder`. */
export async function serveGit(folder: string, request, response) {
  const url = new URL(request.url, 'http://127.0.0.1');
  const { stdout } = await execa('git', ['http-backend'], {
    input: request,
    encoding: 'buffer',
    stripFinalNewline: false,
    reject: false,
    env: {
      GIT_PROJECT_ROOT: folder,
      GIT_HTTP_EXPORT_ALL: '1',
      GIT_PROTOCOL: request.headers['git-protocol'],
      PATH_INFO: url.pathname.replace(/^.*?\.git/, ''),
      QUERY_STRING: url.search.slice(1),
      REQUEST_METHOD: request.method,
      CONTENT_TYPE: request.headers['content-type'],
      HTTP_CONTENT_ENCODING: request.headers['content-encoding'],
    },
  });
  const reply = Buffer.from(stdout);
  const end = reply.indexOf('\r\n\r\n');
  const lines = reply.subarray(0, end).toString().split('\r\n');
  const { Status = '200', ...headers } = Object.fromEntries(lines.map((line) => line.split(': ')));
  response.writeHead(Number.parseInt(Status, 10), headers).end(reply.subarray(end + 4));
}

export async function jsonOf(request) {
  return JSON.parse((await text(request)) || '{}');
}
