--- # vpn.k8s.yaml
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    pod-security.kubernetes.io/enforce: privileged
  name: openvpn-vpn
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  name: vpn-ca-self-signed
  namespace: openvpn-vpn
spec:
  selfSigned: {}
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/16"],"serviceCidrs":["10.96.0.0/16"],"nodeCidrs":["172.30.0.0/24"]}'
  name: vpn-ca
  namespace: openvpn-vpn
spec:
  commonName: vpn-ca
  duration: 87600h
  isCA: true
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca-self-signed
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Never
    size: 256
  secretName: vpn-ca
---
apiVersion: cert-manager.io/v1
kind: Issuer
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: vpn-ca
  namespace: openvpn-vpn
spec:
  ca:
    secretName: vpn-ca
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-server
  namespace: openvpn-vpn
spec:
  commonName: vpn
  duration: 2160h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-server
  usages:
    - digital signature
    - server auth
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn
  namespace: openvpn-vpn
data:
  init.sh: |
    #!/bin/sh
    # Prepares the pod's network namespace, so that OpenVPN itself needs no privilege. It may run more than once.
    # The default image has no applet links, so every program is named by its path.
    set -eu
    config=/etc/openvpn/config
    state=/var/lib/openvpn

    fail() {
      echo "openvpn init: $*" >&2
      exit 1
    }

    # OpenVPN reads copies. A mounted ConfigMap changes under a running pod while its firewall does not, and a new client
    # could then inherit the rules of the one that had its address before.
    /bin/busybox rm -rf "$state/clients" "$state/tun"
    /bin/busybox mkdir -m 755 "$state/clients"
    /bin/busybox cp -L "$config/openvpn.conf" "$state/openvpn.conf"
    set -- /etc/openvpn/clients/*
    [ ! -e "$1" ] || /bin/busybox cp -L "$@" "$state/clients/"

    # The rules come before forwarding, so that nothing ever passes unfiltered.
    if /usr/sbin/iptables-nft-restore <"$config/iptables.rules"; then
      echo "openvpn init: loaded the firewall with iptables-nft"
    elif /usr/sbin/iptables-legacy-restore <"$config/iptables.rules"; then
      echo "openvpn init: loaded the firewall with iptables-legacy"
    else
      fail "neither iptables-nft nor iptables-legacy could load the firewall; the node's kernel needs one of them, with NAT and conntrack"
    fi

    # Calico turns forwarding off in every pod.
    echo 1 >/proc/sys/net/ipv4/ip_forward || fail "cannot turn forwarding on; this container must be privileged"

    if [ ! -c /dev/net/tun ]; then
      /bin/busybox mkdir -p /dev/net
      /bin/busybox mknod /dev/net/tun c 10 200
    fi
    [ -e /sys/class/net/tun0 ] || /sbin/ip tuntap add dev tun0 mode tun user 65534 || fail "cannot create tun0; the node needs the tun module"
    # An unprivileged container has no /dev/net/tun, so OpenVPN opens this node.
    /bin/busybox mknod -m 666 "$state/tun" c 10 200
    # The rules cover IPv4 alone.
    [ ! -e /proc/sys/net/ipv6/conf/tun0 ] || echo 1 >/proc/sys/net/ipv6/conf/tun0/disable_ipv6
    # A hub sends packets back out of the device that they came from.
    echo 0 >/proc/sys/net/ipv4/conf/all/send_redirects
    echo 0 >/proc/sys/net/ipv4/conf/tun0/send_redirects
    /sbin/ip -batch "$config/ip.batch"

    # OpenVPN assumes a path of 1492 bytes, which is more than a pod on an overlay has.
    mtu=${PATH_MTU:-1492}
    if [ -z "${PATH_MTU:-}" ] && [ -e /sys/class/net/eth0 ]; then
      link=$(/bin/busybox cat /sys/class/net/eth0/mtu)
      [ "$link" -ge "$mtu" ] || mtu=$link
    fi
    echo "mssfix $mtu mtu" >>"$state/openvpn.conf"

    # The exporter exits if the status file is missing when it starts.
    /bin/busybox touch /run/openvpn/status
    /bin/busybox chown 65534:65534 /run/openvpn/status
  ip.batch: |
    address replace 10.20.0.1/24 dev tun0
    link set tun0 up
  iptables.rules: |
    *filter
    :INPUT ACCEPT [0:0]
    :FORWARD DROP [0:0]
    :OUTPUT ACCEPT [0:0]
    -A INPUT -i tun0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    -A INPUT -i tun0 -d 10.20.0.1 -p icmp --icmp-type echo-request -j ACCEPT
    -A INPUT -i tun0 -j DROP
    -A FORWARD -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    -A FORWARD -m conntrack --ctstate INVALID -j DROP
    -A FORWARD -i tun0 -s 10.20.0.11/32 ! -o tun0 -d 10.244.0.0/16 -j ACCEPT
    -A FORWARD -i tun0 -s 10.20.0.128/25 ! -o tun0 -d 10.96.0.0/16 -p tcp --dport 443 -j ACCEPT
    -A FORWARD -i tun0 -s 10.20.0.128/25 ! -o tun0 -d 10.96.0.0/16 -p tcp --dport 80 -j ACCEPT
    -A FORWARD -i tun0 -s 10.20.0.10/32,10.20.0.11/32,10.20.0.128/25 ! -o tun0 -d 10.96.0.10/32 -p tcp --dport 53 -j ACCEPT
    -A FORWARD -i tun0 -s 10.20.0.10/32,10.20.0.11/32,10.20.0.128/25 ! -o tun0 -d 10.96.0.10/32 -p udp --dport 53 -j ACCEPT
    -A FORWARD -i tun0 -s 10.20.0.10/32 ! -o tun0 -d 10.96.4.20/32 -p tcp --dport 443 -j ACCEPT
    -A FORWARD -i tun0 -s 10.20.0.11/32 ! -o tun0 -d 172.30.0.0/24 -p tcp --dport 22 -j ACCEPT
    COMMIT
    *nat
    -A POSTROUTING -o tun0 -j MASQUERADE
    -A POSTROUTING -s 10.20.0.0/24 -j MASQUERADE
    COMMIT
  openvpn.conf: |
    proto udp
    explicit-exit-notify 1
    port 1194
    topology subnet
    server 10.20.0.0 255.255.255.0 nopool
    ifconfig-pool 10.20.0.128 10.20.0.254 255.255.255.0
    duplicate-cn
    dev tun0
    dev-node /var/lib/openvpn/tun
    ifconfig-noexec
    route-noexec
    disable-dco
    ca /etc/openvpn/keys/ca.crt
    cert /etc/openvpn/keys/tls.crt
    key /etc/openvpn/keys/tls.key
    tls-crypt /etc/openvpn/keys/tls-crypt.key
    status /run/openvpn/status 10
    status-version 3
    tmp-dir /run/openvpn
    verb 3
    persist-tun
    dh none
    remote-cert-tls client
    tls-version-min 1.2
    data-ciphers AES-256-GCM:AES-128-GCM:CHACHA20-POLY1305
    allow-compression no
    keepalive 5 15
    client-config-dir /var/lib/openvpn/clients
    ccd-exclusive
    push "route 10.96.0.10 255.255.255.255"
    push "dhcp-option DNS 10.96.0.10"
    push "dhcp-option DOMAIN-SEARCH svc.cluster.local"
    push "dhcp-option DOMAIN-SEARCH cluster.local"
    push "dns server 0 address 10.96.0.10"
    push "dns server 0 resolve-domains cluster.local"
    push "dns search-domains svc.cluster.local"
    push "dns search-domains cluster.local"
  probe.sh: |
    #!/bin/sh
    # Runs the checks that the arguments name. The message of one that fails appears in the pod's events.
    set -eu

    fail() {
      echo "$*"
      exit 1
    }

    for check; do
      case $check in
        tunnel)
          # The device has a carrier only while a process holds it, and a site client holds it only while connected.
          [ "$(/bin/busybox cat /sys/class/net/tun0/carrier)" = 1 ] || fail "the tunnel is down"
          ;;
        status)
          age=$(($(/bin/busybox date +%s) - $(/bin/busybox stat -c %Y /run/openvpn/status)))
          [ "$age" -le 30 ] || fail "OpenVPN has not written its status for $age s"
          ;;
        keys)
          /bin/busybox sha256sum -c -s /run/openvpn/keys.sha256 || fail "a certificate or key has changed; OpenVPN restarts to read it"
          ;;
        *) fail "unknown check $check" ;;
      esac
    done
  start.sh: |
    #!/bin/sh
    # Starts OpenVPN, and notes which keys it read: it never reads them again by itself.
    set -eu
    /bin/busybox sha256sum /etc/openvpn/keys/* >/run/openvpn/keys.sha256
    exec /usr/sbin/openvpn --config /var/lib/openvpn/openvpn.conf
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn-clients
  namespace: openvpn-vpn
data:
  ann: |
    ifconfig-push 10.20.0.10 255.255.255.0
    push "route 10.96.4.20 255.255.255.255"
  ben: |
    ifconfig-push 10.20.0.11 255.255.255.0
    push "route 10.244.0.0 255.255.0.0"
    push "route 172.30.0.0 255.255.255.0"
  ci: |
    push "route 10.96.0.0 255.255.0.0"
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn-profile
  namespace: openvpn-vpn
data:
  template: |
    client
    remote vpn.example.com 1194
    proto udp
    explicit-exit-notify 1
    nobind
    resolv-retry infinite
    server-poll-timeout 5
    connect-retry 1 5
    remote-cert-tls server
    verify-x509-name "vpn" name
    tls-version-min 1.2
    data-ciphers AES-256-GCM:AES-128-GCM:CHACHA20-POLY1305
    allow-compression no
    dev tun
    persist-tun
    verb 3
    <ca>
    {{index (index .items 0).data "ca.crt" | base64decode}}
    </ca>
    <cert>
    {{index (index .items 0).data "tls.crt" | base64decode}}
    </cert>
    <key>
    {{index (index .items 0).data "tls.key" | base64decode}}
    </key>
    <tls-crypt>
    {{index (index .items 1).data "tls-crypt.key" | base64decode}}
    </tls-crypt>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn
  namespace: openvpn-vpn
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: vpn
      app.kubernetes.io/name: openvpn-gateway
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 6bbeb9f54b8279cdbe6f3696ec0001ddc03ec9f1ae4d3fc71c3fcec9525ba9e0
      labels:
        app.kubernetes.io/instance: vpn
        app.kubernetes.io/name: openvpn-gateway
    spec:
      automountServiceAccountToken: false
      containers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/start.sh
          image: europe-docker.pkg.dev/gardener-project/releases/gardener/vpn-server:0.51.0
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - /bin/sh
                - /etc/openvpn/config/probe.sh
                - status
                - keys
            failureThreshold: 2
            periodSeconds: 10
            timeoutSeconds: 5
          name: openvpn
          ports:
            - containerPort: 1194
              name: openvpn
              protocol: UDP
          readinessProbe:
            exec:
              command:
                - /bin/sh
                - /etc/openvpn/config/probe.sh
                - tunnel
                - status
            failureThreshold: 2
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /etc/openvpn/config
              name: config
              readOnly: true
            - mountPath: /etc/openvpn/keys
              name: keys
              readOnly: true
            - mountPath: /var/lib/openvpn
              name: state
              readOnly: true
            - mountPath: /run/openvpn
              name: run
      enableServiceLinks: false
      initContainers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/init.sh
          image: europe-docker.pkg.dev/gardener-project/releases/gardener/vpn-server:0.51.0
          imagePullPolicy: IfNotPresent
          name: init
          resources:
            requests:
              cpu: 100m
              memory: 32Mi
          securityContext:
            privileged: true
            runAsGroup: 0
            runAsNonRoot: false
            runAsUser: 0
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /etc/openvpn/config
              name: config
              readOnly: true
            - mountPath: /etc/openvpn/clients
              name: clients
              readOnly: true
            - mountPath: /var/lib/openvpn
              name: state
            - mountPath: /run/openvpn
              name: run
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        fsGroup: 65534
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 5
      volumes:
        - configMap:
            name: vpn
          name: config
        - configMap:
            name: vpn-clients
          name: clients
        - name: keys
          projected:
            defaultMode: 288
            sources:
              - secret:
                  items:
                    - key: ca.crt
                      path: ca.crt
                  name: vpn-server
              - secret:
                  items:
                    - key: tls.crt
                      path: tls.crt
                  name: vpn-server
              - secret:
                  items:
                    - key: tls.key
                      path: tls.key
                  name: vpn-server
              - secret:
                  items:
                    - key: tls-crypt.key
                      path: tls-crypt.key
                  name: vpn-tls-crypt
        - emptyDir:
            medium: Memory
          name: state
        - emptyDir:
            medium: Memory
          name: run
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn
  namespace: openvpn-vpn
spec:
  ports:
    - name: openvpn
      port: 1194
      protocol: UDP
      targetPort: 1194
  selector:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  type: LoadBalancer
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-client-ann
  namespace: openvpn-vpn
spec:
  commonName: ann
  duration: 8760h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-client-ann
  usages:
    - digital signature
    - client auth
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-client-ben
  namespace: openvpn-vpn
spec:
  commonName: ben
  duration: 8760h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-client-ben
  usages:
    - digital signature
    - client auth
---
apiVersion: cert-manager.io/v1
kind: Certificate
metadata:
  name: vpn-client-ci
  namespace: openvpn-vpn
spec:
  commonName: ci
  duration: 8760h
  issuerRef:
    group: cert-manager.io
    kind: Issuer
    name: vpn-ca
  privateKey:
    algorithm: ECDSA
    rotationPolicy: Always
    size: 256
  secretName: vpn-client-ci
  usages:
    - digital signature
    - client auth
