export type { TunnelExporterOptions } from './exporter/options';
export { WireGuardMesh } from './mesh/mesh';
export * from './mesh/mesh-props';
