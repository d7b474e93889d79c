import {
  type CompilationEvidence,
  type CompileSummary,
  type MeasuredPipeline,
  type PipelineStatistics,
  STATISTICS,
  type Statistic,
  type StatisticsRow,
} from '../protocol/pipelines.ts';

/** What Turnip, ANV, RADV, NVK, Honeykrisp and NVIDIA's driver call each. Several are added up. */
const DRIVERS_NAMES: Partial<Record<Statistic, string[]>> = {
  // Turnip counts only its stores to private memory, which is where it spills.
  spills: ['STP Count', 'Spills', 'Spilled VGPRs', 'Spilled SGPRs', 'Spills to memory'],
  scratch: ['Scratch Memory Size', 'Scratch size', 'SLM size', 'Scratch', 'Local Memory Size'],
  occupancy: ['Max Waves Per Core', 'Subgroups per SIMD', 'Max warps/SM', 'Threads'],
  'shared-memory': ['Workgroup Memory Size', 'LDS size', 'Shared Memory Size'],
  registers: [
    'Registers used',
    'Max live registers',
    'VGPRs',
    'Number of GPRs',
    'GPRs',
    'Register Count',
  ],
  instructions: ['Instruction Count', 'Instructions', 'Instruction count'],
};

/** Reads what `VK_KHR_pipeline_executable_properties` gave. What it lacks is left out. */
export function readStatistics(given: Record<string, number>): PipelineStatistics {
  const entries = STATISTICS.flatMap((statistic) => {
    const values = (DRIVERS_NAMES[statistic] ?? []).flatMap((name) => given[name] ?? []);
    // NVIDIA's driver leaves other bits above a size's 32.
    const total = values.reduce((sum, value) => sum + (value % 2 ** 32), 0);
    return values.length > 0 ? [[statistic, total]] : [];
  });
  return Object.fromEntries(entries);
}

/** The least change that is shown: a share of the smaller value, and an amount. Else, any. */
const THRESHOLDS: Partial<Record<Statistic, { share: number; amount: number }>> = {
  instructions: { share: 0.01, amount: 1 },
  // This one alone is measured, and so has noise.
  'compile-time': { share: 1, amount: 1000 },
};

/** All that can be held against a pipeline that has nothing to be compared with. */
const NOTHING_SPILLED: PipelineStatistics = { spills: 0, scratch: 0 };

/** How much worse head is, as a share of the smaller value. Zero if it is too little to show. */
function lossOf({ base, head }: MeasuredPipeline, statistic: Statistic): number {
  const [before, after] = [(base ?? NOTHING_SPILLED)[statistic], head[statistic]];
  if (before === undefined || after === undefined) return 0;
  const growth = statistic === 'occupancy' ? before - after : after - before;
  const loss = growth / Math.max(Math.min(before, after), 1);
  const { share = 0, amount = 1 } = THRESHOLDS[statistic] ?? {};
  return Math.abs(loss) >= share && Math.abs(growth) >= amount ? loss : 0;
}

export function compileSummaryOf(evidence?: CompilationEvidence): CompileSummary | undefined {
  if (!evidence) return undefined;
  const { compiled, changedCases, paths, measured } = evidence;
  const statistics = statisticsRows(measured);
  const counts = { pathCount: paths.length, statisticsCount: statistics.length };
  return { compiled, changedCases, paths, statistics, ...counts };
}

/** The pipelines whose statistics moved, worst first. */
function statisticsRows(pipelines: MeasuredPipeline[]): StatisticsRow[] {
  return pipelines
    .map((pipeline) => ({
      ...pipeline,
      worse: STATISTICS.filter((statistic) => lossOf(pipeline, statistic) > 0),
      better: STATISTICS.filter((statistic) => lossOf(pipeline, statistic) < 0),
    }))
    .filter(({ worse, better }) => worse.length + better.length > 0)
    .sort(worstFirst);
}

/** By the gravest statistic that got worse, and then by how much. Those that only gained come last. */
export function worstFirst(a: StatisticsRow, b: StatisticsRow): number {
  const rankOf = ({ worse: [gravest] }: StatisticsRow): number =>
    gravest ? STATISTICS.indexOf(gravest) : STATISTICS.length;
  const sizeOf = (row: StatisticsRow): number =>
    Math.abs(lossOf(row, row.worse[0] ?? row.better[0] ?? 'spills'));
  return rankOf(a) - rankOf(b) || sizeOf(b) - sizeOf(a);
}
