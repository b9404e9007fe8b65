import { AgentReport, Result } from './protocol';

type Sample = readonly [labels: Record<string, string | number | undefined>, value: number];

function gauge(name: string, help: string, samples: readonly Sample[]): string[] {
  const lines = samples.map(([labels, value]) => {
    const pairs = Object.entries(labels)
      .filter(([, text]) => text !== undefined)
      .map(([key, text]) => `${key}=${JSON.stringify(String(text))}`);
    return `${name}{${pairs.join(',')}} ${value}`;
  });
  return [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`, ...lines];
}

/** A round in Prometheus's text format. */
export function formatMetrics({ node, network, ageMs, results }: AgentReport): string {
  const labels = ({ check, to, family }: Result): Sample[0] => ({ check, from: node, network, to, family });
  const ran = results.filter(({ status }) => status !== 'skipped');
  return [
    ...gauge(
      'netfabric_check_success',
      'Whether a probe of the last round passed. A skipped probe has no sample.',
      ran.map((result) => [labels(result), Number(result.status === 'passed')]),
    ),
    ...gauge(
      'netfabric_check_skipped',
      'A probe that could not run in the last round.',
      results.filter(({ status }) => status === 'skipped').map((result) => [labels(result), 1]),
    ),
    ...gauge(
      'netfabric_check_duration_seconds',
      'How long a passed probe took.',
      ran.flatMap((result) =>
        result.milliseconds === undefined ? [] : [[labels(result), Number((result.milliseconds / 1000).toFixed(4))]],
      ),
    ),
    ...gauge('netfabric_check_round_age_seconds', 'How long ago the last finished round began.', [
      [{ from: node, network }, ageMs / 1000],
    ]),
    '',
  ].join('\n');
}
