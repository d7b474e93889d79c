#!/usr/bin/env node
import { runCommandLine } from './command-line.ts';
import { COMMANDS } from './command-list.ts';

runCommandLine({
  name: 'vklab',
  description: 'A CI device lab for the Vulkan backend of ggml and llama.cpp.',
  commands: COMMANDS,
});
