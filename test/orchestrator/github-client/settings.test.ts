import { expect, test } from 'vitest';
import { readSettings } from '../../../orchestrator/settings.ts';

test.each([
  [{}, 'https://github.com', 'https://api.github.com'],
  [
    { VKLAB_GITHUB_URL: 'https://Git.example/' },
    'https://git.example',
    'https://git.example/api/v3',
  ],
  [
    { VKLAB_GITHUB_API_URL: 'http://git.example/api' },
    'http://git.example',
    'http://git.example/api',
  ],
])("one of GitHub's addresses gives the other: %j", (env, webUrl, apiUrl) => {
  expect(readSettings(env).github).toMatchObject({ webUrl, apiUrl });
});

test.each([
  [{ VKLAB_GITHUB_APP_ID: '1' }, /needs both/],
  [{ VKLAB_GITHUB_PRIVATE_KEY: 'key.pem' }, /^VKLAB_GITHUB_PRIVATE_KEY must hold the text/],
  [{ VKLAB_PUBLIC_URL: 'lab.example' }, /^VKLAB_PUBLIC_URL must begin with http/],
])('%j is refused', (env, message) => {
  expect(() => readSettings(env)).toThrow(message);
});
