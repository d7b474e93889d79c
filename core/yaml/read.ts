import { type Document, isMap, isNode, isSeq, LineCounter, parseDocument, visit } from 'yaml';
import type * as z from 'zod';
import { InputError, messageOf } from '../errors.ts';

const MAX_CONFIG_LENGTH = 65_536;
const MAX_ALIASES = 100;

/** Something wrong at an offset in the text. */
interface Mistake {
  offset: number;
  message: string;
}

/** Reads YAML against a schema. The first mistake is thrown with the file's name and the line. */
export function readYaml<T>(fileName: string, text: string, schema: z.ZodType<T>): T {
  if (text.length > MAX_CONFIG_LENGTH) {
    throw new InputError(`${fileName} is over the limit of ${MAX_CONFIG_LENGTH} characters`);
  }
  const lineCounter = new LineCounter();
  const explain = ({ offset, message }: Mistake): InputError =>
    new InputError(`${fileName} line ${lineCounter.linePos(offset).line}: ${message}`);

  // Text copied from a web page brings no-break spaces, which would quietly spoil a device's name.
  const plain = text.replace(/\r\n?/g, '\n').replaceAll('\u00A0', ' ');
  const document = parseDocument(plain, {
    lineCounter,
    schema: 'failsafe',
    customTags: ['null'],
    merge: true,
    stringKeys: true,
    uniqueKeys: false,
    prettyErrors: false,
  });
  const mistake = findSyntaxMistake(document);
  if (mistake) throw explain(mistake);

  const result = schema.safeParse(valueIn(document, fileName));
  if (result.success) return result.data;
  // A mistyped key is the likely cause of any complaint that a key is missing.
  const { issues } = result.error;
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? issues[0];
  throw issue ? explain(describeIssue(issue, document)) : result.error;
}

function findSyntaxMistake(document: Document): Mistake | undefined {
  const [error] = document.errors;
  if (error) {
    const message = error.code === 'MULTIPLE_DOCS' ? 'a second document starts' : error.message;
    return { offset: error.pos[0], message };
  }
  const mistakes: Mistake[] = [];
  visit(document, {
    Map(_, map): void {
      const seen = new Set<string>();
      for (const { key } of map.items) {
        const message = `the key \`${key}\` is given twice`;
        if (seen.has(String(key))) mistakes.push({ offset: startOf(key), message });
        seen.add(String(key));
      }
    },
    Alias(_, alias): symbol | undefined {
      if (alias.resolve(document)) return undefined;
      const message = `\`${alias}\` is an alias of no anchor; put a glob in quotes`;
      mistakes.push({ offset: startOf(alias), message });
      return visit.BREAK;
    },
  });
  return mistakes[0];
}

function valueIn(document: Document, fileName: string): unknown {
  try {
    return document.toJS({ maxAliasCount: MAX_ALIASES });
  } catch (error) {
    throw new InputError(`${fileName}: ${messageOf(error)}`);
  }
}

function describeIssue(issue: z.core.$ZodIssue, document: Document): Mistake {
  const { path, message } = issue;
  if (issue.code === 'unrecognized_keys') {
    return { offset: offsetOf([...path, ...issue.keys.slice(0, 1)], document), message };
  }
  const keys = path.filter((step) => typeof step === 'string');
  const subject = keys.length > 0 ? `\`${keys.join('.')}\`` : 'the file';
  return { offset: offsetOf(path, document), message: `${subject} ${message}` };
}

/** Where the deepest key or item of the path is written. */
function offsetOf(path: PropertyKey[], document: Document): number {
  let node: unknown = document.contents;
  let offset = startOf(node);
  for (const step of path) {
    if (isSeq(node) && typeof step === 'number') {
      node = node.items[step];
      offset = startOf(node);
    } else if (isMap(node) && typeof step === 'string') {
      const pair = node.items.find(({ key }) => String(key) === step);
      if (!pair) break;
      node = pair.value;
      offset = startOf(pair.key);
    }
  }
  return offset;
}

function startOf(node: unknown): number {
  return (isNode(node) && node.range?.[0]) || 0;
}
