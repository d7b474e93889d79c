/** The text as Windows PowerShell's `>` saves it. */
export const utf16 = (text: string) => Buffer.from(`\uFEFF${text}`, 'utf16le');
