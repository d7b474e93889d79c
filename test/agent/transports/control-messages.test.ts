import { expect, test } from 'vitest';
import { ControlMessages } from '../../../agent/transports/remote/control-messages.ts';

const sayOf = ({ definition }: ControlMessages) => {
  const [, mark] = /"(.*)\$\*"/.exec(definition);
  return (word: string) => `${mark}${word}\n`;
};

test("a host's words are parted from a program's output, wherever the stream is cut", () => {
  const words = new ControlMessages();
  const say = sayOf(words);
  const imitation = sayOf(new ControlMessages())('end 0');
  const stream = `half a ${say('here')}line\n${imitation}\x1eno newline${say('end SEGV')}`;
  for (let cut = 0; cut <= stream.length; cut++) {
    const said = [];
    let output = '';
    const read = words.reader(
      (word) => said.push(word),
      (text) => (output += text),
    );
    read(stream.slice(0, cut));
    read(stream.slice(cut));
    expect(said).toEqual(['here', 'end SEGV']);
    expect(output).toBe(`half a line\n${imitation}\x1eno newline`);
  }
});
