export const EXIT_CODES = {
  pass: 0,
  regression: 1,
  failure: 1,
  badInput: 2,
  unjudged: 3,
} as const;
