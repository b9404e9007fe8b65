export { default } from './openvpn-remote-access';
