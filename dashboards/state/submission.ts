import { useMutation } from '@tanstack/react-query';
import { type FormEvent, useRef } from 'react';

interface Submission {
  onSubmit: (event: FormEvent<HTMLFormElement>) => void;
  isPending: boolean;
  error: Error | null;
}

/** For a form that acts once, however often it is pressed. Only a failure allows another try. */
export function useSubmission(perform: (form: FormData) => Promise<unknown>): Submission {
  // `isPending` changes too late to stop the second click of a double click.
  const isSent = useRef(false);
  const { mutate, isPending, error } = useMutation({
    mutationFn: perform,
    onError: () => {
      isSent.current = false;
    },
  });
  function onSubmit(event: FormEvent<HTMLFormElement>): void {
    event.preventDefault();
    if (isSent.current) return;
    isSent.current = true;
    mutate(new FormData(event.currentTarget));
  }
  return { onSubmit, isPending, error };
}
