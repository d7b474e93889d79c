import type { ComponentProps, ReactNode } from 'react';
import './scroller.css';

interface ScrollerProps extends ComponentProps<'section'> {
  label: string;
}

/** A part of the page that scrolls by itself. */
export function Scroller({ label, className = '', ...rest }: ScrollerProps): ReactNode {
  return (
    // biome-ignore lint/a11y/noNoninteractiveTabindex: Safari's keys scroll only what has focus.
    <section className={`scroller ${className}`} aria-label={label} tabIndex={0} {...rest} />
  );
}
