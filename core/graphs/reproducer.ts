import { type CallArgument, type GraphStep, GUARD_BYTES } from './builder.ts';
import { graphOf } from './cases.ts';
import { AFTER_GRAPH, BEFORE_GRAPH } from './reproducer-runtime.ts';
import { numbersOf } from './script.ts';

const literalOf = (value: number): string => String(value).replace('Infinity', 'INFINITY');

function expressionOf(argument: CallArgument): string {
  if (argument === 'context') return 'ctx';
  if (argument === null) return 'NULL';
  if (typeof argument !== 'object') return String(argument);
  if (Array.isArray(argument)) return `(int[]){${argument.join(', ')}}`;
  if ('float' in argument) return literalOf(argument.float);
  return 'type' in argument ? `GGML_TYPE_${argument.type.toUpperCase()}` : `t${argument.step}`;
}

const callOf = (name: string, ...args: CallArgument[]): string =>
  `${name}(${args.map(expressionOf).join(', ')});`;

const reals = (numbers: number[]): CallArgument[] => numbers.map((float) => ({ float }));

/** A step's statements, and which part of the program they belong to. */
function statementsOf(step: GraphStep, place: number): ['build' | 'fill' | 'check', ...string[]] {
  switch (step.kind) {
    case 'call': {
      const result = step.args[0] === 'context' ? `tensor *t${place} = ` : '';
      return ['build', result + callOf(`ggml_${step.name.split('|')[0]}`, ...step.args)];
    }
    case 'guard':
      return [
        'build',
        `${callOf('ggml_new_tensor_1d', 'context', { type: 'i8' }, GUARD_BYTES)} // a guard`,
      ];
    case 'view':
      return ['build', `tensor *t${place} = ${expressionOf(step.tensor)};`];
    case 'node': {
      const node = expressionOf(step.tensor);
      return [
        'build',
        `${node}->op = GGML_OP_${step.op};`,
        ...step.params.flatMap((value, at) =>
          value ? `${node}->op_params[${at}] = ${value};` : [],
        ),
        ...step.sources.map((source, at) => `${node}->src[${at}] = ${expressionOf(source)};`),
      ];
    }
    case 'fill':
      return 'below' in step.values
        ? ['fill', callOf('shuffle', step.tensor, step.values.below, step.values.scale ?? 1)]
        : ['fill', callOf('fill', step.tensor, ...reals(numbersOf(step.values)))];
    case 'check': {
      const { tensor, precision, ranking } = step;
      const keys = [ranking?.keys ?? null, ranking?.isUnordered ?? false];
      return ['check', callOf('check', tensor, precision.nmse, precision.floor, ...keys)];
    }
  }
}

const UNCLAMPED_NOTE = `// The access is past a descriptor's range, which most drivers hide. If this prints OK, run it
// under the validation layer with GPU-assisted checks, and with robustBufferAccess off.
`;

/** A C program that needs only ggml. It exits with 1 if the GPU's result is not the CPU's. */
export function reproducerOf(name: string): string {
  const { steps, seed, poison, isUnclamped } = graphOf(name);
  const statements = steps.map(statementsOf);
  const part = (wanted: string): string[] =>
    statements.flatMap(([kind, ...lines]) => (kind === wanted ? lines : []));
  const body = [
    'struct ggml_context *ctx = ggml_init((struct ggml_init_params){1 << 20, NULL, true});',
    'struct ggml_cgraph *graph = ggml_new_graph(ctx);',
    ...part('build'),
    `tensor *all = allocate(ctx, backend, 0x${poison.toString(16)});`,
    `seed = ${seed * 1000};`,
    ...part('fill'),
    'compute(backend, graph, all);',
    ...part('check'),
    'check_other_memory(graph, all);',
  ];
  return `// ${name}
// The graph is in run(). With GGML as ggml's source and LIB as the folder of its libraries:
//   cc repro.c -I$GGML/include -L$LIB -Wl,-rpath,$LIB -lggml -lggml-base -lm -o repro && ./repro
${isUnclamped ? UNCLAMPED_NOTE : ''}${BEFORE_GRAPH}
static void run(ggml_backend_t backend) {
${body.map((line) => `    ${line}\n`).join('')}}

${AFTER_GRAPH}`;
}
