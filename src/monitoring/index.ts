export { NetworkMonitoring } from './network-monitoring';
export * from './network-monitoring-props';
export { MetricsScraper } from './scraper';
