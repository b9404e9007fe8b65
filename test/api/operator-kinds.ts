import { readFileSync } from 'fs';
import { join } from 'path';
import { StandInKind } from './setup';
import { KindDefinitions } from '../../src/calico/schemas';

const DEFINITIONS: KindDefinitions = JSON.parse(
  readFileSync(join(__dirname, '../../imports/prometheus-operator.json'), 'utf8'),
);

/** PodMonitor and PrometheusRule, with the schemas that the import task took from Prometheus operator's CRDs. */
export const OPERATOR_KINDS: readonly StandInKind[] = Object.entries(DEFINITIONS).map(
  ([kind, { group, version, plural, schema }]) => ({ apiVersion: `${group}/${version}`, kind, plural, schema }),
);
