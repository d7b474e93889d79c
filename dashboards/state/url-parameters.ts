import { useNavigate, useSearch } from '@tanstack/react-router';

/** Every filter and tab is a parameter of the address, and every parameter is text. */
export type UrlParameters = Record<string, string | undefined>;

export function useParameters(): UrlParameters {
  return useSearch({ strict: false });
}

/** Changes some parameters in place. A list goes back to its first page, unless it is told where to. */
export function useSetParameters(): (changes: UrlParameters) => void {
  const navigate = useNavigate();
  return (changes) =>
    void navigate({
      to: '.',
      search: (old) => ({ ...old, before: undefined, ...changes }),
      replace: true,
      resetScroll: false,
    });
}

/** The parameter if it is one of these, else the first of them. */
export function oneOf<Choice extends string>(
  choices: readonly [Choice, ...Choice[]],
  value: string | undefined,
): Choice {
  return choices.find((choice) => choice === value) ?? choices[0];
}
