import { ALERTS } from './alerts';
import { MonitoringConfig } from './config';
import { NetworkAlert } from './network-monitoring-props';
import { prometheusRule, Rule } from './operator';
import { templateText, unions } from './promql';
import { Subject } from './subject';
import { Manifest } from '../kube/manifest';

const NAME = 'netfabric';

/** The rules of the alerts that apply to the app. An alert with many queries is split into rules of one name. */
export function alertRules(config: MonitoringConfig, subject: Subject): Rule[] {
  const alerts = Object.values(NetworkAlert).filter((alert) => !config.skipAlerts.includes(alert));
  return alerts.flatMap((alert) => {
    const queries = ALERTS[alert].queries(subject, config.thresholds);
    return unions(queries).map((expr) => alertRule(config, alert, expr));
  });
}

function alertRule(config: MonitoringConfig, alert: NetworkAlert, expr: string): Rule {
  const { severity, forMinutes, summary, description } = ALERTS[alert];
  const override = config.alertOverrides.find((each) => each.alert === alert);
  const userLabels = Object.entries(config.alertLabels).map(([name, value]) => [name, templateText(value)]);
  return {
    alert,
    expr,
    for: override?.forSeconds === undefined ? `${forMinutes}m` : `${override.forSeconds}s`,
    labels: { ...Object.fromEntries(userLabels), severity: override?.severity ?? severity },
    annotations: { summary, description, ...runbookAnnotation(config, alert) },
  };
}

function runbookAnnotation({ runbookUrl }: MonitoringConfig, alert: NetworkAlert): Record<string, string> {
  const anchor = alert.toLowerCase();
  if (runbookUrl) return { runbook_url: `${templateText(runbookUrl)}#${anchor}` };
  return { runbook: `cdk8s-netfabric: docs/monitoring.md#${anchor}` };
}

export function ruleManifest(config: MonitoringConfig, subject: Subject): Manifest {
  const { namespace, labels } = config;
  const groups = [{ name: NAME, rules: alertRules(config, subject) }];
  return prometheusRule({ name: NAME, namespace, labels }, { groups });
}
