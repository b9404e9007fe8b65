export { WireGuardMesh } from './mesh';
export * from './mesh-props';
