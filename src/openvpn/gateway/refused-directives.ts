interface RefusedDirectives {
  /** Regular expressions, each of which must match a directive's whole name. */
  readonly names: readonly string[];
  readonly problem: string;
}

export const REFUSED_DIRECTIVES: readonly RefusedDirectives[] = [
  {
    names: ['client-to-client'],
    problem: 'would let packets bypass the firewall; grant OpenVpnAccess.site() instead',
  },
  {
    names: ['port-share', 'client-nat', 'vlan-.*'],
    problem: 'would carry traffic that the firewall does not describe; remove it',
  },
  {
    names: ['tls-version-max', 'key-derivation', 'allow-deprecated-.*'],
    problem: 'would weaken TLS; remove it',
  },
  {
    names: ['duplicate-cn', 'ifconfig-pool.*'],
    problem: 'is written for shared clients; use addSharedClient',
  },
  {
    names: ['keysize', 'ncp-.*', 'no-replay', 'no-iv', 'key-method'],
    problem: 'is gone from OpenVPN, which would not start; remove it',
  },
  {
    names: ['compress', 'comp-.*', 'allow-compression'],
    problem: 'concerns compression, which can leak what the tunnel carries; remove it',
  },
  {
    names: ['cipher', 'data-ciphers.*'],
    problem: 'chooses ciphers; use dataCiphers',
  },
  {
    names: ['keepalive', 'ping', 'ping-.*'],
    problem: 'times the tunnel; use keepaliveIntervalSeconds and keepaliveTimeoutSeconds',
  },
  {
    names: ['mssfix', 'fragment', '.*-mtu.*'],
    problem: 'sizes packets, on which both ends must agree; use pathMtu',
  },
  {
    names: ['verb'],
    problem: 'is written by the construct; use verbosity',
  },
  {
    names: ['crl-verify'],
    problem: 'is written by the construct; use revokedSerials',
  },
  {
    names: ['push.*', 'i?route.*', 'redirect-.*'],
    problem: 'sets routes or what clients are told; use access, addSite or dnsServers',
  },
  {
    names: [
      'secret',
      'tls-auth',
      'tls-crypt.*',
      'auth',
      'ca',
      'capath',
      'cert',
      'key',
      'pkcs12',
      'dh',
      'peer-fingerprint',
      'extra-certs',
      'verify-hash',
      'pkcs11-.*',
    ],
    problem: 'concerns keys; use pki and tlsCrypt',
  },
  {
    names: [
      'verify-client-cert',
      'client-cert-not-required',
      'username-as-common-name',
      'x509-username-field',
      'auth-user-pass.*',
      'auth-gen-token.*',
      'override-username',
      'remote-cert-.*',
      'ccd-exclusive',
      'client-config-dir',
      'tls-version-min',
      'compat-mode',
      'disable',
    ],
    problem: 'would change who is admitted; remove it',
  },
  {
    names: ['user', 'group', 'daemon', 'chroot', 'cd', 'log', 'log-append', 'syslog', 'management.*'],
    problem: 'does not suit a container without privileges; remove it',
  },
  {
    names: [
      'config',
      'setenv.*',
      'ignore-unknown-option',
      'engine',
      'providers',
      'plugin',
      'script-security',
      'up(-.*)?',
      'down(-.*)?',
      'dns-updown',
      'ipchange',
      'iproute',
      'client-crresponse',
      'tls-export-cert',
      'client-connect',
      'client-disconnect',
      'learn-address',
      'tls-verify',
    ],
    problem: 'would load or run something that is not checked here; remove it',
  },
  {
    names: [
      'dev',
      'dev-.*',
      'mode',
      'server',
      'server-.*',
      'client',
      'pull',
      'remote',
      'local',
      '[lr]?port',
      'proto',
      'nobind',
      'topology',
      'ifconfig.*',
      'persist-tun',
      'disable-dco',
      'tls-client',
      'tls-server',
      'status.*',
      'tmp-dir',
      'explicit-exit-notify',
      'max-clients',
      'max-routes-per-client',
    ],
    problem: 'is settled by the construct; remove it',
  },
];
