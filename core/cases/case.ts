/** One `OP(params)` string, taken apart. */
export interface Case {
  op: string;
  params: Map<string, string>;
}

export function opOf(name: string): string {
  return name.slice(0, name.indexOf('('));
}

/** The text between the parentheses, which is what `-p` matches. */
export function paramsOf(name: string): string {
  return name.slice(name.indexOf('(') + 1, -1);
}

export function parseCase(name: string): Case {
  const params = new Map<string, string>();
  for (const [position, field] of splitList(paramsOf(name)).entries()) {
    const equals = field.indexOf('=');
    const key = equals < 0 ? `#${position + 1}` : field.slice(0, equals);
    params.set(params.has(key) ? `${key}#${position + 1}` : key, field.slice(equals + 1));
  }
  return { op: opOf(name), params };
}

/** Splits at the commas that are outside every bracket, as in `ne=[1,2],v=0`. */
export function splitList(text: string): string[] {
  const fields: string[] = [];
  let depth = 0;
  let start = 0;
  for (const { 0: mark, index } of text.matchAll(/[,()[\]{}]/g)) {
    if ('([{'.includes(mark)) depth += 1;
    else if (mark !== ',') depth -= 1;
    else if (depth === 0) {
      fields.push(text.slice(start, index));
      start = index + 1;
    }
  }
  fields.push(text.slice(start));
  return fields.map((field) => field.trim()).filter((field) => field !== '');
}

export const isModelCase = (name: string): boolean => /^\w+\(model=/.test(name);

/** The parameters that name a type, such as `type_a=q4_K`. */
export function typesOf(name: string): [key: string, type: string][] {
  return [...parseCase(name).params].filter(([key]) => isTypeKey(key));
}

export const isTypeKey = (key: string): boolean => /^type|_type$/.test(key);
