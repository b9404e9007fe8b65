export { HostFirewall } from './host-firewall';
export * from './host-firewall-props';
