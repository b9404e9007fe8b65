--- # seed/hub.k8s.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/16"],"serviceCidrs":["10.96.0.0/16"]}'
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: openvpn-server
    app.kubernetes.io/name: openvpn-gateway
  name: openvpn-server
  namespace: cluster-acme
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
    route replace 10.240.16.0/20 dev tun0
    route replace 10.254.0.0/16 dev tun0
    route replace 172.25.0.0/16 dev tun0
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
    -A FORWARD -i tun0 -s 10.20.0.128/25 -o tun0 -d 10.240.16.0/20 -j ACCEPT
    -A FORWARD -i tun0 -s 10.20.0.128/25 -o tun0 -d 10.254.0.0/16 -j ACCEPT
    -A FORWARD -i tun0 -s 10.20.0.128/25 -o tun0 -d 172.25.0.0/16 -j ACCEPT
    -A FORWARD ! -i tun0 -o tun0 -d 10.240.16.20 -p tcp --dport 443 -m conntrack --ctstate DNAT -j ACCEPT
    COMMIT
    *nat
    -A PREROUTING ! -i tun0 -p tcp --dport 443 -j DNAT --to-destination 10.240.16.20:443
    -A POSTROUTING -o tun0 -j MASQUERADE
    -A POSTROUTING -s 10.20.0.0/24 -j MASQUERADE
    COMMIT
    *mangle
    -A INPUT -p tcp --dport 1194 --tcp-flags SYN,RST SYN -j TCPMSS --set-mss 1300
    -A OUTPUT -p tcp --sport 1194 --tcp-flags SYN,RST SYN -j TCPMSS --set-mss 1300
    COMMIT
  openvpn.conf: |
    proto tcp-server
    port 1194
    topology subnet
    server 10.20.0.0 255.255.255.0 nopool
    ifconfig-pool 10.20.0.128 10.20.0.254 255.255.255.0
    duplicate-cn
    max-routes-per-client 65536
    dev tun0
    dev-node /var/lib/openvpn/tun
    ifconfig-noexec
    route-noexec
    disable-dco
    ca /etc/openvpn/keys/ca.crt
    cert /etc/openvpn/keys/tls.crt
    key /etc/openvpn/keys/tls.key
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
    app.kubernetes.io/instance: openvpn-server
    app.kubernetes.io/name: openvpn-gateway
  name: openvpn-server-clients
  namespace: cluster-acme
data:
  internal-client: |
    push "route 10.240.16.0 255.255.240.0"
    push "route 10.254.0.0 255.255.0.0"
    push "route 172.25.0.0 255.255.0.0"
  user-cluster-client: |
    ifconfig-push 10.20.0.2 255.255.255.0
    iroute 172.25.0.0 255.255.0.0
    iroute 10.240.16.0 255.255.240.0
    iroute 10.254.0.0 255.255.0.0
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: openvpn-server
    app.kubernetes.io/name: openvpn-gateway
  name: openvpn-server-profile
  namespace: cluster-acme
data:
  template: |
    client
    remote 203.0.113.10 31194
    proto tcp-client
    nobind
    resolv-retry infinite
    server-poll-timeout 5
    connect-retry 1 5
    remote-cert-tls server
    verify-x509-name "openvpn-server" name
    tls-version-min 1.2
    data-ciphers AES-256-GCM:AES-128-GCM:CHACHA20-POLY1305
    allow-compression no
    dev tun
    persist-tun
    verb 3
    <ca>
    {{index (index .items 1).data "ca.crt" | base64decode}}
    </ca>
    <cert>
    {{index (index .items 0).data "tls.crt" | base64decode}}
    </cert>
    <key>
    {{index (index .items 0).data "tls.key" | base64decode}}
    </key>
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/instance: openvpn-server
    app.kubernetes.io/name: openvpn-gateway
  name: openvpn-server
  namespace: cluster-acme
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: openvpn-server
      app.kubernetes.io/name: openvpn-gateway
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: b793daf08824a4bd245f3548151feb578b76f6d719c8e8216ba9699d8edb654f
        prometheus.io/path: /metrics
        prometheus.io/port: "9176"
        prometheus.io/scrape: "true"
      labels:
        app.kubernetes.io/instance: openvpn-server
        app.kubernetes.io/name: openvpn-gateway
    spec:
      automountServiceAccountToken: false
      containers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/start.sh
          image: registry.example.com/gardener-project/releases/gardener/vpn-server:0.51.0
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
              protocol: TCP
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
            limits:
              cpu: "1"
              memory: 50Mi
            requests:
              cpu: 20m
              memory: 20Mi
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
        - args:
            - -openvpn.status-files=/run/openvpn/status
            - -openvpn.listen-address=:9176
            - -openvpn.metrics-path=/metrics
            - -openvpn.ignore-individuals=true
          image: registry.example.com/natrontech/openvpn-exporter:v1.2.4
          imagePullPolicy: IfNotPresent
          name: exporter
          ports:
            - containerPort: 9176
              name: metrics
              protocol: TCP
          resources:
            limits:
              cpu: 100m
              memory: 50Mi
            requests:
              cpu: 5m
              memory: 16Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          volumeMounts:
            - mountPath: /run/openvpn
              name: run
              readOnly: true
      enableServiceLinks: false
      imagePullSecrets:
        - name: dockercfg
      initContainers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/init.sh
          image: registry.example.com/gardener-project/releases/gardener/vpn-server:0.51.0
          imagePullPolicy: IfNotPresent
          name: init
          resources:
            limits:
              cpu: "1"
              memory: 50Mi
            requests:
              cpu: 20m
              memory: 20Mi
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
            name: openvpn-server
          name: config
        - configMap:
            name: openvpn-server-clients
          name: clients
        - name: keys
          projected:
            defaultMode: 288
            sources:
              - secret:
                  items:
                    - key: ca.crt
                      path: ca.crt
                  name: openvpn-ca
              - secret:
                  items:
                    - key: server.crt
                      path: tls.crt
                  name: openvpn-server-certificates
              - secret:
                  items:
                    - key: server.key
                      path: tls.key
                  name: openvpn-server-certificates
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
    app.kubernetes.io/instance: openvpn-server
    app.kubernetes.io/name: openvpn-gateway
  name: openvpn-server
  namespace: cluster-acme
spec:
  ports:
    - name: openvpn
      nodePort: 31194
      port: 1194
      protocol: TCP
      targetPort: 1194
  selector:
    app.kubernetes.io/instance: openvpn-server
    app.kubernetes.io/name: openvpn-gateway
  type: NodePort
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/instance: openvpn-server
    app.kubernetes.io/name: openvpn-gateway
  name: tenant-metrics
  namespace: cluster-acme
spec:
  ports:
    - port: 443
      protocol: TCP
      targetPort: 443
  selector:
    app.kubernetes.io/instance: openvpn-server
    app.kubernetes.io/name: openvpn-gateway
--- # tenant/site.k8s.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    cdk8s-netfabric/facts: '{"podCidrs":["172.25.0.0/16"],"serviceCidrs":["10.240.16.0/20"]}'
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: openvpn-client
    app.kubernetes.io/name: openvpn-site-client
  name: openvpn-client
  namespace: kube-system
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
    address replace 10.20.0.2/24 dev tun0
    link set tun0 up
  iptables.rules: |
    *filter
    :INPUT ACCEPT [0:0]
    :FORWARD DROP [0:0]
    :OUTPUT ACCEPT [0:0]
    -A INPUT -i tun0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    -A INPUT -i tun0 -d 10.20.0.2 -p icmp --icmp-type echo-request -j ACCEPT
    -A INPUT -i tun0 -j DROP
    -A FORWARD -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    -A FORWARD -m conntrack --ctstate INVALID -j DROP
    -A FORWARD -i tun0 ! -o tun0 -d 172.25.0.0/16 -j ACCEPT
    -A FORWARD -i tun0 ! -o tun0 -d 10.240.16.0/20 -j ACCEPT
    -A FORWARD -i tun0 ! -o tun0 -d 10.254.0.0/16 -j ACCEPT
    -A FORWARD -i tun0 ! -o tun0 -d 192.168.0.0/16 -m conntrack --ctstate DNAT -j ACCEPT
    COMMIT
    *nat
    -A PREROUTING -i tun0 -d 10.254.0.0/16 -j NETMAP --to 192.168.0.0/16
    -A POSTROUTING -o tun0 -j MASQUERADE
    -A POSTROUTING -s 10.20.0.0/24 -j MASQUERADE
    COMMIT
  openvpn.conf: |
    client
    remote 203.0.113.10 31194
    proto tcp-client
    nobind
    resolv-retry infinite
    server-poll-timeout 5
    connect-retry 1 5
    remote-cert-tls server
    verify-x509-name "openvpn-server" name
    tls-version-min 1.2
    data-ciphers AES-256-GCM:AES-128-GCM:CHACHA20-POLY1305
    allow-compression no
    dev tun0
    dev-node /var/lib/openvpn/tun
    ifconfig-noexec
    route-noexec
    disable-dco
    ca /etc/openvpn/keys/ca.crt
    cert /etc/openvpn/keys/tls.crt
    key /etc/openvpn/keys/tls.key
    status /run/openvpn/status 10
    status-version 3
    tmp-dir /run/openvpn
    verb 3
    pull-filter accept "ifconfig 10.20.0.2 255.255.255.0"
    pull-filter reject "ifconfig "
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
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    app.kubernetes.io/instance: openvpn-client
    app.kubernetes.io/name: openvpn-site-client
  name: openvpn-client
  namespace: kube-system
spec:
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/instance: openvpn-client
      app.kubernetes.io/name: openvpn-site-client
  strategy:
    type: Recreate
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 87ee1c52a906ce8c2427b6c4d46255d07e3ed23423b222909f4d223dcd585d7e
      labels:
        app.kubernetes.io/instance: openvpn-client
        app.kubernetes.io/name: openvpn-site-client
    spec:
      automountServiceAccountToken: false
      containers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/start.sh
          image: registry.example.com/gardener-project/releases/gardener/vpn-server:0.51.0
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - /bin/sh
                - /etc/openvpn/config/probe.sh
                - keys
            failureThreshold: 2
            periodSeconds: 10
            timeoutSeconds: 5
          name: openvpn
          readinessProbe:
            exec:
              command:
                - /bin/sh
                - /etc/openvpn/config/probe.sh
                - tunnel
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
      imagePullSecrets:
        - name: dockercfg
      initContainers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/init.sh
          image: registry.example.com/gardener-project/releases/gardener/vpn-server:0.51.0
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
            name: openvpn-client
          name: config
        - name: keys
          projected:
            defaultMode: 288
            sources:
              - secret:
                  items:
                    - key: ca.crt
                      path: ca.crt
                  name: openvpn-client-certificates
              - secret:
                  items:
                    - key: client.crt
                      path: tls.crt
                  name: openvpn-client-certificates
              - secret:
                  items:
                    - key: client.key
                      path: tls.key
                  name: openvpn-client-certificates
        - emptyDir:
            medium: Memory
          name: state
        - emptyDir:
            medium: Memory
          name: run
