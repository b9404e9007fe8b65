export { NetworkCheck } from './network-check';
export * from './network-check-props';
