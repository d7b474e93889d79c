import { list, section, text, word } from '../yaml/values.ts';

/** Switches between code paths. Those that choose a GPU or flood the log are left out. */
const DEFAULT_SETTINGS = [
  'GGML_VK_{DISABLE,ENABLE,FORCE,ALLOW,PREFER}_*',
  'GGML_VK_{MAX_NODES_PER_SUBMIT,SERIALIZE_SUBMISSIONS,SUBALLOCATION_BLOCK_SIZE}',
];

export const githubKeys = section({
  paths: list(text).optional(),
  branches: list(text),
  settings: list(text.startsWith('GGML_VK_', 'must begin with GGML_VK_')).default(DEFAULT_SETTINGS),
});

export const trustKeys = section({
  approval: word(['required', 'never']).default('required'),
  allow: list(text.transform((login) => login.replace(/^@/, '').toLowerCase())),
});
