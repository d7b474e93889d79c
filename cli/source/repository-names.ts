import { basename } from 'node:path';

/** `scheme://host/path`, or scp's `user@host:path`, in which a host is more than a drive letter. */
const REMOTE = /^(?:[a-z][a-z\d+.-]*:\/\/(?<host>[^/]*)|[^/\\]{2,}?:)(?<path>.*)$/i;

export function isUrl(location: string): boolean {
  return REMOTE.test(location);
}

/** A URL as it may be shown. */
export function withoutCredentials(url: string): string {
  return url.replace(/(?<=:\/\/)[^/]*@/, '');
}

/** What a lab calls the repository at a location: `OWNER/NAME` on a host, else its folder's name. */
export function repositoryName(location: string): string {
  const bare = location.replace(/[/\\]*(\.git)?[/\\]*$/, '');
  const remote = REMOTE.exec(bare)?.groups;
  const hosted = remote?.path !== undefined && remote.host !== '';
  const parts = hosted ? String(remote.path).split('/').slice(-2) : [basename(bare)];
  const words = parts.map((part) => part.replace(/[^\w.-]+/g, '-').replace(/^\W+/, ''));
  const name = words.filter(Boolean).map((word) => word.slice(0, 99));
  return name.join('/') || 'repository';
}
