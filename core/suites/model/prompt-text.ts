const SENTENCES = [
  'The river rises in the hills and runs south through three towns before it meets the sea.',
  'In spring the water is high, and the ferry does not cross.',
  'A bridge of stone was built in 1874, and it still carries the road.',
  'Most of the people who live there grow apples, keep bees or mend boats.',
  'Why did the mill close? Nobody remembers, though the wheel still turns.',
  'On market days a train brings visitors, who leave before dark.',
  'The school has two rooms, one teacher and a very old map of the world.',
];

/** Plain words for a model to read. Each round has the sentences in another order. */
export function prose(characters: number, start = 0): string {
  let text = '';
  for (let place = start; text.length < characters; place++) {
    const stride = 1 + (Math.floor(place / SENTENCES.length) % (SENTENCES.length - 1));
    text += `${SENTENCES[(place * stride) % SENTENCES.length]} `;
  }
  return text.slice(0, characters).trimEnd();
}
