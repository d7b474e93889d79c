const STRING = /"(?:[^"\\]|\\.)*"?/.source;

/** What is said to a model or by it, which may be about any failure at all. */
const MODEL_TEXT = new RegExp(
  [
    // Requests and replies, in JSON and in ollama's key=value pairs
    `"(?:(?:reasoning_)?content|prompt|text|input|response|thinking|arguments)": ?${STRING}`,
    `\\b(?:prompt|content)=${STRING}`,
    // The prompt as llama.cpp and stable-diffusion.cpp echo it, and whisper.cpp's transcript
    '^(?:main: |\\s*)prompt: .*',
    '^\\[[\\d:.]{12} --> [\\d:.]{12}\\].*',
  ].join('|'),
  'g',
);

export function withoutModelText(line: string): string {
  return line.replace(MODEL_TEXT, '');
}
