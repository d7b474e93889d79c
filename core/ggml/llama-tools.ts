/** The programs of llama.cpp's that the model suite runs. */
export const LLAMA_TOOLS = ['llama-completion', 'llama-perplexity', 'llama-server'] as const;
export type LlamaTool = (typeof LLAMA_TOOLS)[number];

export const NEEDS_LLAMA = `The model suite needs llama.cpp's ${LLAMA_TOOLS.join(', ')}`;
