import { useNavigate, useSearch } from '@tanstack/react-router';

/** Every filter and tab is a parameter of the address, and every parameter is text. */
export type UrlParameters = Record<string, string | undefined>;

export function useParameters(): UrlParameters {
  return useSearch({ strict: false });
}

/** Changes some parameters in place. A list returns to its first page unless `before` is given. */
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

/** The parameter's value if it is a key of `choices`, and otherwise their first key. */
export function useChoice<Key extends string>(name: string, choices: Record<Key, unknown>): Key {
  const value = useParameters()[name];
  const keys = Object.keys(choices);
  return (keys.find((key) => key === value) ?? keys[0]) as Key;
}
