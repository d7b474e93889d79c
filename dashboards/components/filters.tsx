import { type ReactNode, useEffect, useId, useRef } from 'react';
import { useParameters, useSetParameters } from '../state/url-parameters.ts';
import { labelOf, type StatusName } from './status-styles.ts';

interface FilterProps {
  /** The parameter of the address that it shows and sets. */
  name: string;
  label: string;
  long?: boolean;
  /** The label stays for screen readers alone. */
  bare?: boolean;
}

function Field(props: Omit<FilterProps, 'name'> & { id: string; children: ReactNode }): ReactNode {
  const { id, label, long, bare, children } = props;
  return (
    <div className={['field', long && 'long', bare && 'bare'].filter(Boolean).join(' ')}>
      <label htmlFor={id} className={bare ? 'visually-hidden' : undefined}>
        {label}
      </label>
      {children}
    </div>
  );
}

interface TextFilterProps extends FilterProps {
  placeholder: string;
  /** How long to wait after a key press, for a filter that sends a request with each change. */
  delayMs?: number;
  maxLength?: number;
}

export function TextFilter(props: TextFilterProps): ReactNode {
  const { name, placeholder, delayMs, maxLength = 256, ...field } = props;
  const id = useId();
  const value = useParameters()[name] ?? '';
  const set = useSetParameters();
  const input = useRef<HTMLInputElement>(null);
  const pause = useRef<number>(undefined);

  // The address lags behind the typing, so it must not overwrite a field that has the focus.
  useEffect(() => {
    if (input.current && input.current !== document.activeElement) input.current.value = value;
  }, [value]);
  useEffect(() => () => clearTimeout(pause.current), []);

  function change(text: string): void {
    clearTimeout(pause.current);
    pause.current = window.setTimeout(() => set({ [name]: text }), delayMs);
  }

  return (
    <Field id={id} {...field}>
      <input
        id={id}
        ref={input}
        type="search"
        placeholder={placeholder}
        maxLength={maxLength}
        autoCapitalize="off"
        autoComplete="off"
        spellCheck={false}
        onChange={({ target }) => change(target.value)}
      />
    </Field>
  );
}

/** Whether the text holds each word that was typed, in any letter case. */
export function matchesFilter(text: string, filter = ''): boolean {
  const words = filter.toLowerCase().split(/\s+/);
  return words.every((word) => text.toLowerCase().includes(word));
}

export type FilterChoice = [value: string, label: string];

export const ANY: FilterChoice = ['', 'Any'];

export function statusChoices(statuses: StatusName[]): FilterChoice[] {
  return [ANY, ...statuses.map((status): FilterChoice => [status, labelOf(status)])];
}

interface ChoiceFilterProps extends FilterProps {
  choices: FilterChoice[];
  /** What the page uses, where that is not simply the parameter. */
  value?: string;
}

export function ChoiceFilter(props: ChoiceFilterProps): ReactNode {
  const { name, choices, ...field } = props;
  const id = useId();
  const given = useParameters()[name];
  const set = useSetParameters();
  const value = props.value ?? given ?? '';
  // A filter from a link stays in sight even when it is none of the choices.
  const isKnown = choices.some(([choice]) => choice === value);
  return (
    <Field id={id} {...field}>
      <select id={id} value={value} onChange={({ target }) => set({ [name]: target.value })}>
        {!isKnown && <option>{value}</option>}
        {choices.map(([choice, text]) => (
          <option key={choice} value={choice}>
            {text}
          </option>
        ))}
      </select>
    </Field>
  );
}
