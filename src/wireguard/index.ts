export { WireGuardMesh } from './mesh/mesh';
export * from './mesh/mesh-props';
