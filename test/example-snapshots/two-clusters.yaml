--- # core/network.k8s.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  name: calico-node
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-node
rules:
  - apiGroups:
      - ""
    resourceNames:
      - calico-cni-plugin
    resources:
      - serviceaccounts/token
    verbs:
      - create
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - endpoints
      - namespaces
      - nodes
      - pods
      - services
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - serviceaccounts
    verbs:
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - configmaps
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - nodes/status
    verbs:
      - patch
      - update
  - apiGroups:
      - ""
    resources:
      - pods/status
    verbs:
      - patch
  - apiGroups:
      - networking.k8s.io
    resources:
      - networkpolicies
    verbs:
      - list
      - watch
  - apiGroups:
      - policy.networking.k8s.io
    resources:
      - adminnetworkpolicies
      - baselineadminnetworkpolicies
      - clusternetworkpolicies
    verbs:
      - list
      - watch
  - apiGroups:
      - kubevirt.io
    resources:
      - virtualmachineinstancemigrations
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - bgpconfigurations
      - bgpfilters
      - bgppeers
      - caliconodestatuses
      - clusterinformations
      - felixconfigurations
      - globalnetworksets
      - hostendpoints
      - ippools
      - ipreservations
      - networksets
      - stagedkubernetesnetworkpolicies
      - tiers
      - globalnetworkpolicies
      - networkpolicies
      - stagedglobalnetworkpolicies
      - stagednetworkpolicies
      - blockaffinities
      - ipamblocks
      - globalbgpconfigs
      - globalfelixconfigs
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - bgpconfigurations
      - bgppeers
      - clusterinformations
      - felixconfigurations
      - ippools
    verbs:
      - create
      - update
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - tiers
    verbs:
      - create
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - caliconodestatuses
    verbs:
      - update
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - blockaffinities
      - ipamblocks
      - ipamhandles
    verbs:
      - get
      - list
      - create
      - update
      - delete
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - ipamconfigs
      - ipamconfigurations
    verbs:
      - get
      - create
  - apiGroups:
      - apps
    resources:
      - daemonsets
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-node
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-node
subjects:
  - kind: ServiceAccount
    name: calico-node
    namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: calico-kube-controllers
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-kube-controllers
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
      - nodes
      - pods
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - services
      - services/status
    verbs:
      - get
      - list
      - watch
      - update
  - apiGroups:
      - apps
    resources:
      - daemonsets
      - deployments
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - kubevirt.io
    resources:
      - virtualmachineinstances
      - virtualmachines
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - apiextensions.k8s.io
    resources:
      - customresourcedefinitions
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - crd.projectcalico.org
    resources:
      - "*"
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - blockaffinities
      - ipamblocks
      - ipamhandles
      - ipamconfigs
      - ipamconfigurations
      - globalnetworkpolicies
      - networkpolicies
      - stagedglobalnetworkpolicies
      - stagednetworkpolicies
      - hostendpoints
      - tiers
    verbs:
      - get
      - list
      - create
      - update
      - delete
      - watch
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - clusterinformations
      - kubecontrollersconfigurations
    verbs:
      - get
      - list
      - watch
      - create
      - update
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - kubecontrollersconfigurations/status
    verbs:
      - get
      - update
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - ippools
    verbs:
      - list
      - watch
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - ipreservations
    verbs:
      - list
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-kube-controllers
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-kube-controllers
subjects:
  - kind: ServiceAccount
    name: calico-kube-controllers
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-tier-getter
rules:
  - apiGroups:
      - projectcalico.org
    resources:
      - tiers
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-tier-getter
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-tier-getter
subjects:
  - apiGroup: rbac.authorization.k8s.io
    kind: User
    name: system:kube-controller-manager
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/16"],"serviceCidrs":["10.96.0.0/12"]}'
  name: calico-cni-plugin
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-cni-plugin
rules:
  - apiGroups:
      - ""
    resources:
      - namespaces
      - nodes
      - pods
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - pods/status
    verbs:
      - patch
  - apiGroups:
      - crd.projectcalico.org
      - projectcalico.org
    resources:
      - blockaffinities
      - ipamblocks
      - ipamhandles
      - ipamconfigs
      - ipamconfigurations
      - clusterinformations
      - ippools
      - ipreservations
    verbs:
      - get
      - list
      - create
      - update
      - delete
  - apiGroups:
      - kubevirt.io
    resources:
      - virtualmachineinstances
      - virtualmachines
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: calico-cni-plugin
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: calico-cni-plugin
subjects:
  - kind: ServiceAccount
    name: calico-cni-plugin
    namespace: kube-system
---
apiVersion: crd.projectcalico.org/v1
kind: FelixConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: default
spec:
  logSeverityScreen: Info
  reportingInterval: 0s
  routeRefreshInterval: 10s
  usageReportingEnabled: false
  wireguardEnabled: true
---
apiVersion: crd.projectcalico.org/v1
kind: KubeControllersConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: default
spec:
  controllers:
    loadBalancer:
      assignIPs: AllServices
    node:
      leakGracePeriod: 15m
    policyMigration:
      enabled: Disabled
  prometheusMetricsPort: 9094
---
apiVersion: crd.projectcalico.org/v1
kind: IPPool
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: default-ipv4-ippool
spec:
  allowedUses:
    - Workload
    - Tunnel
  assignmentMode: Automatic
  blockSize: 26
  cidr: 10.244.0.0/16
  ipipMode: Never
  natOutgoing: true
  nodeSelector: all()
  vxlanMode: Always
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: calico-config
  namespace: kube-system
data:
  calico_backend: vxlan
  cni_network_config: |
    {
      "name": "k8s-pod-network",
      "cniVersion": "0.3.1",
      "plugins": [
        {
          "type": "calico",
          "log_level": "info",
          "log_file_path": "/var/log/calico/cni/cni.log",
          "datastore_type": "kubernetes",
          "nodename": "__KUBERNETES_NODE_NAME__",
          "nodename_file": "/var/run/calico/wireguard-guard",
          "mtu": 0,
          "ipam": {
            "type": "calico-ipam",
            "assign_ipv4": "true",
            "assign_ipv6": "false"
          },
          "policy": {
            "type": "k8s"
          },
          "kubernetes": {
            "kubeconfig": "__KUBECONFIG_FILEPATH__"
          }
        },
        {
          "type": "portmap",
          "snat": true,
          "capabilities": {
            "portMappings": true
          }
        }
      ]
    }
  typha_service_name: none
  veth_mtu: "0"
  wireguard_guard: |
    add table inet netfabric-calico
    delete table inet netfabric-calico
    table inet netfabric-calico {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.244.0.0/16 oifname != "lo" oifname != "cali*" oifname != "wireguard.cali" counter drop
      }
      chain prerouting {
        type filter hook prerouting priority -310; policy accept;
        ip saddr 10.244.0.0/16 ip daddr 10.244.0.0/16 iifname != "lo" iifname != "cali*" iifname != "wireguard.cali" counter drop
      }
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    k8s-app: calico-node
  name: calico-node
  namespace: kube-system
spec:
  selector:
    matchLabels:
      k8s-app: calico-node
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: b4cca042ba67ed4ac5bb27ebd4785694860d20e838c5e5f3d54c770612e3f733
      labels:
        k8s-app: calico-node
    spec:
      containers:
        - env:
            - name: DATASTORE_TYPE
              value: kubernetes
            - name: NODENAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: NAMESPACE
              valueFrom:
                fieldRef:
                  fieldPath: metadata.namespace
            - name: WAIT_FOR_DATASTORE
              value: "true"
            - name: CALICO_DISABLE_FILE_LOGGING
              value: "true"
            - name: FELIX_DEFAULTENDPOINTTOHOSTACTION
              value: ACCEPT
            - name: FELIX_HEALTHENABLED
              value: "true"
            - name: FELIX_IPV6SUPPORT
              value: "false"
            - name: CALICO_NETWORKING_BACKEND
              valueFrom:
                configMapKeyRef:
                  key: calico_backend
                  name: calico-config
            - name: FELIX_IPINIPMTU
              valueFrom:
                configMapKeyRef:
                  key: veth_mtu
                  name: calico-config
            - name: FELIX_VXLANMTU
              valueFrom:
                configMapKeyRef:
                  key: veth_mtu
                  name: calico-config
            - name: FELIX_WIREGUARDMTU
              valueFrom:
                configMapKeyRef:
                  key: veth_mtu
                  name: calico-config
            - name: CLUSTER_TYPE
              value: k8s,bgp
            - name: IP
              value: autodetect
            - name: IP_AUTODETECTION_METHOD
              value: kubernetes-internal-ip
            - name: NO_DEFAULT_POOLS
              value: "true"
          envFrom:
            - configMapRef:
                name: kubernetes-services-endpoint
                optional: true
          image: quay.io/calico/node:v3.32.1
          imagePullPolicy: IfNotPresent
          lifecycle:
            preStop:
              exec:
                command:
                  - /bin/calico-node
                  - -shutdown
          livenessProbe:
            exec:
              command:
                - /bin/calico-node
                - -felix-live
            failureThreshold: 6
            initialDelaySeconds: 10
            periodSeconds: 10
            timeoutSeconds: 10
          name: calico-node
          readinessProbe:
            exec:
              command:
                - /bin/calico-node
                - -felix-ready
            periodSeconds: 10
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 250m
          securityContext:
            privileged: true
          volumeMounts:
            - mountPath: /host/etc/cni/net.d
              name: cni-net-dir
            - mountPath: /lib/modules
              name: lib-modules
              readOnly: true
            - mountPath: /run/xtables.lock
              name: xtables-lock
            - mountPath: /var/run/calico
              name: var-run-calico
            - mountPath: /var/lib/calico
              name: var-lib-calico
            - mountPath: /var/run/nodeagent
              name: policysync
            - mountPath: /sys/fs/bpf
              name: bpffs
            - mountPath: /var/log/calico/cni
              name: cni-log-dir
              readOnly: true
      hostNetwork: true
      initContainers:
        - command:
            - sh
            - -c
            - |
              # shellcheck shell=sh
              # Puts the guard of Calico's WireGuard in force before this node's first pod, or lifts it if GUARD_NFT is empty.
              set -e
              if [ -z "$GUARD_NFT" ]; then
                nft "add table inet $GUARD_TABLE; delete table inet $GUARD_TABLE" || echo 'no guard can have been in force here'
              elif ! printf '%s\n' "$GUARD_NFT" | nft -f -; then
                echo 'cannot put the guard in force; give this node a kernel with nftables, or set allowUnencryptedFallback: true' >&2
                exit 1
              fi
              # The CNI plugin starts no pod until this link leads to a file. A reboot clears the link, as it clears the guard.
              # Its target is the file for which the plugin would otherwise wait.
              ln -sf /var/lib/calico/nodename "$READY_FILE"
          env:
            - name: GUARD_NFT
              valueFrom:
                configMapKeyRef:
                  key: wireguard_guard
                  name: calico-config
                  optional: true
            - name: GUARD_TABLE
              value: netfabric-calico
            - name: READY_FILE
              value: /var/run/calico/wireguard-guard
          image: quay.io/calico/node:v3.32.1
          imagePullPolicy: IfNotPresent
          name: wireguard-guard
          securityContext:
            privileged: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /var/run/calico
              name: var-run-calico
        - command:
            - /opt/cni/bin/install
          env:
            - name: CNI_NETWORK_CONFIG
              valueFrom:
                configMapKeyRef:
                  key: cni_network_config
                  name: calico-config
            - name: CNI_MTU
              valueFrom:
                configMapKeyRef:
                  key: veth_mtu
                  name: calico-config
            - name: KUBERNETES_NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: CNI_CONF_NAME
              value: 10-calico.conflist
            - name: CNI_NET_DIR
              value: /etc/cni/net.d
            - name: SLEEP
              value: "false"
          envFrom:
            - configMapRef:
                name: kubernetes-services-endpoint
                optional: true
          image: quay.io/calico/cni:v3.32.1
          imagePullPolicy: IfNotPresent
          name: install-cni
          securityContext:
            privileged: true
          volumeMounts:
            - mountPath: /host/opt/cni/bin
              name: cni-bin-dir
            - mountPath: /host/etc/cni/net.d
              name: cni-net-dir
        - command:
            - calico-node
            - -init
            - -best-effort
          image: quay.io/calico/node:v3.32.1
          imagePullPolicy: IfNotPresent
          name: ebpf-bootstrap
          securityContext:
            privileged: true
          volumeMounts:
            - mountPath: /sys/fs
              mountPropagation: Bidirectional
              name: sys-fs
            - mountPath: /var/run/calico
              mountPropagation: Bidirectional
              name: var-run-calico
            - mountPath: /nodeproc
              name: nodeproc
              readOnly: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: calico-node
      terminationGracePeriodSeconds: 0
      tolerations:
        - effect: NoSchedule
          operator: Exists
        - key: CriticalAddonsOnly
          operator: Exists
        - effect: NoExecute
          operator: Exists
      volumes:
        - hostPath:
            path: /lib/modules
          name: lib-modules
        - hostPath:
            path: /var/run/calico
            type: DirectoryOrCreate
          name: var-run-calico
        - hostPath:
            path: /var/lib/calico
            type: DirectoryOrCreate
          name: var-lib-calico
        - hostPath:
            path: /run/xtables.lock
            type: FileOrCreate
          name: xtables-lock
        - hostPath:
            path: /sys/fs/
            type: DirectoryOrCreate
          name: sys-fs
        - hostPath:
            path: /sys/fs/bpf
            type: Directory
          name: bpffs
        - hostPath:
            path: /proc
          name: nodeproc
        - hostPath:
            path: /opt/cni/bin
            type: DirectoryOrCreate
          name: cni-bin-dir
        - hostPath:
            path: /etc/cni/net.d
          name: cni-net-dir
        - hostPath:
            path: /var/log/calico/cni
          name: cni-log-dir
        - hostPath:
            path: /var/run/nodeagent
            type: DirectoryOrCreate
          name: policysync
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
---
apiVersion: apps/v1
kind: Deployment
metadata:
  labels:
    k8s-app: calico-kube-controllers
  name: calico-kube-controllers
  namespace: kube-system
spec:
  replicas: 1
  selector:
    matchLabels:
      k8s-app: calico-kube-controllers
  strategy:
    type: Recreate
  template:
    metadata:
      labels:
        k8s-app: calico-kube-controllers
    spec:
      containers:
        - env:
            - name: DATASTORE_TYPE
              value: kubernetes
            - name: ENABLED_CONTROLLERS
              value: node,loadbalancer
          image: quay.io/calico/kube-controllers:v3.32.1
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - /usr/bin/check-status
                - -l
            failureThreshold: 6
            initialDelaySeconds: 10
            periodSeconds: 10
            timeoutSeconds: 10
          name: calico-kube-controllers
          readinessProbe:
            exec:
              command:
                - /usr/bin/check-status
                - -r
            periodSeconds: 10
            timeoutSeconds: 10
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            runAsNonRoot: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-cluster-critical
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: calico-kube-controllers
      tolerations:
        - key: CriticalAddonsOnly
          operator: Exists
        - effect: NoSchedule
          key: node-role.kubernetes.io/master
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  labels:
    k8s-app: calico-kube-controllers
  name: calico-kube-controllers
  namespace: kube-system
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      k8s-app: calico-kube-controllers
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: calico-wireguard-guard
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: calico-wireguard-guard
  namespace: kube-system
rules:
  - apiGroups:
      - ""
    resourceNames:
      - calico-config
    resources:
      - configmaps
    verbs:
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: calico-wireguard-guard
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: calico-wireguard-guard
subjects:
  - kind: ServiceAccount
    name: calico-wireguard-guard
    namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    k8s-app: calico-wireguard-guard
  name: calico-wireguard-guard
  namespace: kube-system
data:
  guard-agent.sh: |
    #!/bin/bash
    # Keeps the guard of Calico's WireGuard in force on this node, and is ready only while the node can encrypt.
    #   TUNNELS        one FAMILY=DEVICE for each IP family that is encrypted
    #   RULE_PRIORITY  the priority of the routing rule that leads Felix's traffic into those devices
    #   SWITCH_PATH    the API list, of one object, which says whether the app still wants the guard
    set -uo pipefail
    here=${BASH_SOURCE[0]%/*}
    # shellcheck source=../wireguard/pod.sh
    source "$here/pod.sh"
    # shellcheck source=../wireguard/guards.sh
    source "$here/guards.sh"

    readonly run=/run/guard
    readonly stopped='pod traffic to and from other nodes is stopped'

    # `kubectl apply` leaves this pod running when the app drops it, so the pod has to find that out by itself.
    # Keeps the verdict, `keep` or `lift`. While the API server is silent, the last one stands.
    read_switch() { # [CURL_OPTION...]
      local verdict
      verdict=$(api "$SWITCH_PATH" "$@" | jq -r -f "$here/guard-switch.jq") || return
      [[ -z $verdict ]] || { echo "$verdict" >"$run/switch.new" && mv "$run"/switch{.new,}; }
    }

    back_off() {
      say api "$(sed 's/ after [0-9]* m[a-z]*//; s/^/cannot see whether the guard is still wanted, so it stays as it is: /' "$run/api-error")"
      sleep $((2 + RANDOM % 5))
    }

    # The watch only says when to look, at its start and on each change. It comes from the API server's cache, which may
    # lag, because one that asks for the newest state fails on an etcd that reports no progress.
    watch_switch() {
      while :; do
        api "$SWITCH_PATH&watch=1&resourceVersion=0&timeoutSeconds=$((300 + RANDOM % 300))" \
          --no-buffer --connect-timeout 30 --max-time 660 2>"$run/api-error" | while read -r _; do
          until read_switch 2>"$run/api-error"; do back_off; done
        done
        back_off
      done
    }

    is_lifted() { [[ -f $run/switch && $(<"$run/switch") == lift ]]; }

    # A tool that prunes ends this pod just after it has changed the object, perhaps before the watch has told of that.
    finish() {
      read_switch --max-time 3
      if is_lifted; then remove_guard_table "$GUARD_TABLE"; fi
      exit 0
    }

    # Prints why one family cannot be encrypted, with the fix.
    diagnose() { # FAMILY DEVICE
      local look="see the log of this node's calico-node pod" flags=''
      read -r flags 2>/dev/null <"/sys/class/net/$2/flags"
      if [[ -z $flags && ! -d /sys/module/wireguard ]]; then
        echo "the kernel has not loaded WireGuard, so $stopped; if calico-node is running here, give this node" \
          'Linux 5.6 or the wireguard module, or set allowUnencryptedFallback: true'
      elif [[ -z $flags ]]; then
        echo "$2 does not exist, so $stopped; Felix makes it if it runs and has WireGuard on for this node: $look"
      elif ! ((flags & 1)); then
        echo "$2 is down, so $stopped; Felix brings it up if it runs: $look"
      elif [[ $(wg show "$2" public-key) == '(none)' ]]; then
        echo "$2 has no key, so $stopped; Felix makes one if it runs: $look"
      elif [[ -z $(ip "-$1" rule show priority "$RULE_PRIORITY") ]]; then
        echo "no routing rule leads into $2, so $stopped; Felix adds it if it runs: $look"
      fi
    }

    # Prints what is wrong on this node, if anything is.
    check_node() {
      local tunnel
      if [[ -e /sys/class/net/bpfin.cali ]]; then
        echo "Felix's eBPF data plane bypasses the guard, so a fault would send pod traffic in clear;" \
          'use another data plane, or set allowUnencryptedFallback: true'
      fi
      for tunnel in $TUNNELS; do diagnose "${tunnel%%=*}" "${tunnel#*=}"; done
    }

    trap finish TERM INT
    rm -f "$run/ready"
    watch_switch &
    # A pod that the app has dropped must not stop traffic each time it starts. Without an answer, the guard goes on.
    for _ in {1..15}; do [[ -f $run/switch ]] || pause 0.2; done

    node_problem='' next_check=0
    while :; do
      problem='' status='this node encrypts, and the guard is in force'
      if is_lifted; then
        status='the app no longer asks for the guard, so it is lifted; this DaemonSet can be deleted'
        if nft list table inet "$GUARD_TABLE" &>/dev/null; then remove_guard_table "$GUARD_TABLE" || problem='cannot lift the guard'; fi
      elif apply_guards; then
        # Only the readiness probe reads the answer, every 10 seconds.
        if ((SECONDS >= next_check)); then node_problem=$(check_node 2>&1) next_check=$((SECONDS + 6)); fi
        problem=$node_problem
      else
        problem='cannot put the guard in force; give this node a kernel with nftables, or set allowUnencryptedFallback: true'
      fi
      if [[ -z $problem ]]; then : >"$run/ready"; else rm -f "$run/ready"; fi
      say status "${problem:-$status}"
      pause 2
    done
  guard-switch.jq: |
    # Whether the app still wants the guard, from a list of one object. A missing object gives no verdict.

    def from_config_map: .data | has("wireguard_guard");

    def from_felix_configuration:
      (.metadata.annotations // {}) as $annotations
      # Calico makes the object anew if it is lost, and that is a fault. Whatever the library writes has a sync wave.
      | ($annotations | has("argocd.argoproj.io/sync-wave") and (has("cdk8s-netfabric/wireguard-guard") | not)) as $dropped_by_app
      | ([.spec.wireguardEnabled, .spec.wireguardEnabledV6] | any(. == false) and all(. != true)) as $switched_off
      | ($dropped_by_app or $switched_off) | not;

    .items[] | if (if has("data") then from_config_map else from_felix_configuration end) then "keep" else "lift" end
  guards.nft: |
    add table inet netfabric-calico
    delete table inet netfabric-calico
    table inet netfabric-calico {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.244.0.0/16 oifname != "lo" oifname != "cali*" oifname != "wireguard.cali" counter drop
      }
      chain prerouting {
        type filter hook prerouting priority -310; policy accept;
        ip saddr 10.244.0.0/16 ip daddr 10.244.0.0/16 iifname != "lo" iifname != "cali*" iifname != "wireguard.cali" counter drop
      }
    }
  guards.sh: |
    # shellcheck shell=sh
    # The guards, for other scripts to source. They outlive the pod on purpose: only an explicit removal ends them.
    #   GUARD_RANGES     ranges that must never follow the default route
    #   GUARD_TABLE      the nftables table that the file GUARD_RULES defines, if there is one
    #   GUARD_INTERFACE  the interface that GUARD_MESH_RANGES are behind, where the hosts route them

    # Any real route wins over this metric. The protocol number only marks the routes as ours.
    guard_route='metric 4096 proto 211'
    guard_rules_in_force=

    ip_for() {
      case $1 in
        *:*) shift && ip -6 "$@" ;;
        *) shift && ip -4 "$@" ;;
      esac
    }

    # A guard narrower than the hosts' own route would win over it, and cut the node off.
    would_shadow_route() {
      [ -z "$(ip_for "$1" route show root "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ] &&
        [ -n "$(ip_for "$1" route show match "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ]
    }

    check_mesh_ranges() {
      for range in ${GUARD_MESH_RANGES:-}; do
        if would_shadow_route "$range"; then
          echo "$GUARD_INTERFACE routes a wider range than $range; give the mesh that whole range as its cidr" >&2
          remove_guard_route "$range" # from before the interface was there
          return 1
        fi
      done
    }

    # Puts the guards in force, or back in force. Safe to repeat.
    apply_guards() {
      check_mesh_ranges || return 1
      for range in $GUARD_RANGES; do
        # shellcheck disable=SC2086 # several words
        ip_for "$range" route replace unreachable "$range" $guard_route || return 1
      done
      [ -n "${GUARD_TABLE:-}" ] || return 0
      # Each load makes every other user of nftables on the node read its rules again, so load only what is amiss.
      if [ -z "$guard_rules_in_force" ] || [ "$(nft -s list table inet "$GUARD_TABLE" 2>/dev/null)" != "$guard_rules_in_force" ]; then
        nft -f "$GUARD_RULES" || return 1
        guard_rules_in_force=$(nft -s list table inet "$GUARD_TABLE")
      fi
    }

    remove_guard_table() {
      nft "add table inet $1; delete table inet $1"
    }

    remove_guard_route() {
      # shellcheck disable=SC2086 # several words
      ip_for "$1" route flush exact "$1" type unreachable $guard_route
    }

    # What a pod network's guards left, whatever its ranges were.
    remove_pod_guards() {
      for family in -4 -6; do
        # shellcheck disable=SC2086 # several words
        ip "$family" route flush type unreachable $guard_route || return 1
      done
      remove_guard_table netfabric-pods
    }
  pod.sh: |
    # shellcheck shell=bash
    # Signals, logging and API calls, for a script that is process 1 of a pod.

    readonly account=/var/run/secrets/kubernetes.io/serviceaccount

    # As process 1, the shell would ignore the signal. Nothing is torn down: traffic goes on while the pod is replaced.
    trap 'exit 0' TERM INT
    pause() { sleep "$1" & wait $!; }

    log() { printf '%(%FT%T%z)T %s\n' -1 "$*" >&2; }

    declare -A last_said
    # say TOPIC TEXT: logs the lines of the text that were not in what was last said on that topic.
    say() {
      local line
      local -A said=()
      [[ $2 != "${last_said[$1]:-}" ]] || return 0
      while read -r line; do said[.$line]=1; done <<<"${last_said[$1]:-}"
      while read -r line; do
        [[ -z $line || -n ${said[.$line]:-} ]] || log "$line"
      done <<<"$2"
      last_said[$1]=$2
    }

    # api PATH [CURL_OPTION...]. The token is read each time, as it rotates, and stays out of the arguments.
    api() {
      local host=$KUBERNETES_SERVICE_HOST
      [[ $host != *:* ]] || host="[$host]"
      curl --silent --show-error --fail --globoff --compressed --connect-timeout 3 --max-time 20 --cacert "$account/ca.crt" \
        --header @<(printf 'Authorization: Bearer %s\n' "$(<"$account/token")") "${@:2}" "https://$host:$KUBERNETES_SERVICE_PORT$1"
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    k8s-app: calico-wireguard-guard
  name: calico-wireguard-guard
  namespace: kube-system
spec:
  selector:
    matchLabels:
      k8s-app: calico-wireguard-guard
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 9fdc52cdf04583cc4f47d1cbb260527b9bf9d36e7a76ad9b0c72a5e91f0c2369
      labels:
        k8s-app: calico-wireguard-guard
    spec:
      containers:
        - command:
            - bash
            - /etc/guard/guard-agent.sh
          env:
            - name: TUNNELS
              value: 4=wireguard.cali
            - name: RULE_PRIORITY
              value: "99"
            - name: SWITCH_PATH
              value: /api/v1/namespaces/kube-system/configmaps?fieldSelector=metadata.name%3Dcalico-config
            - name: TMPDIR
              value: /run/guard
            - name: GUARD_RANGES
              value: ""
            - name: GUARD_TABLE
              value: netfabric-calico
            - name: GUARD_RULES
              value: /etc/guard/guards.nft
          image: ghcr.io/linuxserver/wireguard:1.0.20250521-r1-ls110
          imagePullPolicy: IfNotPresent
          name: guard
          readinessProbe:
            exec:
              command:
                - test
                - -e
                - /run/guard/ready
            failureThreshold: 1
            periodSeconds: 10
            timeoutSeconds: 10
          resources:
            requests:
              cpu: 10m
              memory: 16Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add:
                - NET_ADMIN
              drop:
                - ALL
            readOnlyRootFilesystem: true
            runAsUser: 0
          volumeMounts:
            - mountPath: /etc/guard
              name: scripts
              readOnly: true
            - mountPath: /run/guard
              name: run
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: calico-wireguard-guard
      terminationGracePeriodSeconds: 10
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: calico-wireguard-guard
          name: scripts
        - emptyDir:
            medium: Memory
          name: run
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 100%
    type: RollingUpdate
---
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
  answers.awk: |
    # Reads what nslookup said about each Service.
    #
    # Variables: `work`, the folder; `now`, in seconds; `cidrs`, the cluster's Service CIDRs.
    # It reads `names` and `answers/NAME`, keeps its own notes in `known`, and writes `addresses`: SERVICE_NAME ADDRESS.

    BEGIN {
      # How long an address stays granted while the DNS gives no answer.
      GRACE_SECONDS = 60

      known = work "/known"
      while ((getline <known) > 0) {
        old_address[$1] = $2
        answered_at[$1] = $3
      }
      close(known)

      addresses = work "/addresses"
      printf "" >known
      printf "" >addresses
      while ((getline name <(work "/names")) > 0) {
        address = answer_for(name)
        if (address != "unanswered") answered_at[name] = now
        else if ((name in old_address) && now - answered_at[name] <= GRACE_SECONDS) address = old_address[name]
        else address = "none"

        if (address != old_address[name]) report(name, address)
        print name, address, answered_at[name] >known
        if (address != "none") print name, address >addresses
      }
    }

    function report(name, address) {
      if (address == "none") print "openvpn updater: the DNS gives no cluster IP for " name ", so it is granted to nobody"
      else print "openvpn updater: " name " is at " address
    }

    function number_of(address,    octets) {
      split(address, octets, /[.\/]/)
      return ((octets[1] * 256 + octets[2]) * 256 + octets[3]) * 256 + octets[4]
    }

    function is_cluster_ip(address,    list, count, i, parts, size, bit, offset) {
      if (address !~ /^[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+$/) return 0
      count = split(cidrs, list, " ")
      for (i = 1; i <= count; i++) {
        split(list[i], parts, "/")
        size = 1
        for (bit = parts[2] + 0; bit < 32; bit++) size *= 2
        offset = number_of(address) - number_of(list[i])
        if (offset >= 0 && offset < size) return 1
      }
      return 0
    }

    # The Service's own cluster IP, "none" or "unanswered". An ExternalName's target and a headless Service's pods are "none".
    function answer_for(name,    file, answer, owner) {
      file = work "/answers/" name
      answer = "unanswered"
      while ((getline <file) > 0) {
        if ($1 == "Name:") owner = $2
        # nslookup names the server once it has replied, and then marks each error with "**" or ";;".
        if ($1 == "Server:") answer = "none"
        if ($0 ~ /^(\*\*|;;)/ && $NF != "NXDOMAIN") answer = "unanswered"
        if ($1 == "Address:" && (owner == name || owner == (name ".")) && is_cluster_ip($2)) answer = $2
      }
      close(file)
      return answer
    }
  connect.sh: |
    #!/bin/sh
    # OpenVPN runs this for each new session, and stops until it ends, so it uses only the shell's built-in commands.
    # It notes the certificates' serial numbers, which OpenVPN's own list of sessions lacks.
    set -eu
    set -- "${tls_serial_0:?}" "${tls_serial_1:-}" "${tls_serial_2:-}" "${tls_serial_3:-}"
    printf '%s\n' "$@" >"/run/openvpn/serials.${ifconfig_pool_remote_ip:?}"

    # The handshake may have begun before the revocation.
    for serial; do
      [ ! -f "/etc/openvpn/revoked/$serial" ] || exit 1
    done
  disconnect.sh: |
    #!/bin/sh
    # Ends the sessions that the version in force no longer allows, or whose routes have changed, and those with a revoked
    # certificate. Only then does it unblock the addresses that have changed hands.
    # shellcheck disable=SC2016 # the single quotes hold awk programs
    set -eu
    state=/var/lib/openvpn
    current=$state/current
    reply=$state/management-reply
    [ -e "$current" ] || exit 0

    fail() {
      echo "openvpn updater: UPDATE FAILED, as $*; it will try again" >&2
      exit 1
    }

    # Sends commands to OpenVPN's management port, and leaves the list of sessions in $reply.
    manage() {
      : >"$reply"
      # shellcheck disable=SC2094 # OpenVPN drops its answer when the input ends, so the input waits for the answer.
      {
        /bin/busybox cat "$state/password"
        printf '%s\n' "$@" 'status 3'
        tries=100
        until /bin/busybox grep -q '^END' "$reply" || [ $((tries -= 1)) = 0 ]; do /bin/busybox sleep 0.1; done
        echo quit
      } | /bin/busybox timeout 15 /bin/busybox nc 127.0.0.1 "$MANAGEMENT_PORT" >>"$reply" || true
      /bin/busybox grep -q '^END' "$reply" || ! is_running || fail "OpenVPN does not answer on its management port"
    }

    # The device has a carrier only while a process holds it. Without one there is no session.
    is_running() {
      [ "$(/bin/busybox cat /sys/class/net/tun0/carrier)" = 1 ]
    }

    # Prints the id, the common name and the address of each session in $reply.
    sessions() {
      /bin/busybox awk -F '\t' '
        $1 == "HEADER" && $2 == "CLIENT_LIST" { for (i = 3; i <= NF; i++) column[$i] = i - 1 }
        $1 == "CLIENT_LIST" { print $column["Client ID"] "\t" $column["Common Name"] "\t" $column["Virtual Address"] }
      ' "$reply"
    }

    # Prints the ids of the sessions that must end. connect.sh has noted the serial numbers of each address.
    unwanted() {
      sessions | /bin/busybox awk -F '\t' -v stale="$current/stale" '
        function exists(file,    line, result) {
          result = (getline line <file)
          close(file)
          return result >= 0
        }
        function is_revoked(address,    file, serial, found) {
          file = "/run/openvpn/serials." address
          while ((getline serial <file) > 0) if (serial ~ /^[0-9]+$/ && exists("/etc/openvpn/revoked/" serial)) found = 1
          close(file)
          return found
        }
        BEGIN { while ((getline name <stale) > 0) is_stale[name] = 1 }
        ($2 in is_stale) || is_revoked($3) { print $1 }
      '
    }

    # Prints the common names of the sessions in $ids that are still in $reply.
    remaining() {
      sessions | /bin/busybox awk -F '\t' -v ids=" $ids" 'index(ids, " " $1 " ") { print $2 }'
    }

    ids=
    if is_running; then
      manage
      ids=$(unwanted | /bin/busybox tr '\n' ' ')
    fi

    if [ -n "$ids" ]; then
      remaining | /bin/busybox sed 's/^/openvpn updater: disconnecting /'
      set --
      for id in $ids; do set -- "$@" "client-kill $id"; done
      # OpenVPN tells the client to connect again, and drops the session five seconds later at most.
      manage "$@"
      waits=30
      while [ -n "$(remaining)" ]; do
        [ $((waits -= 1)) -gt 0 ] || fail "OpenVPN keeps a session that it was told to end"
        /bin/busybox sleep 1
        manage
      done
    fi
    : >"$current/stale"

    if [ -s "$current/held" ]; then
      printf '%s\n' '*filter' ':HELD - [0:0]' COMMIT | "/usr/sbin/$(/bin/busybox cat "$state/back-end")-restore" --noflush
      /bin/busybox sed -i '/^-A HELD /d' "$current/iptables.rules"
      : >"$current/held"
    fi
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

    /bin/busybox rm -f "$state/tun"
    /bin/busybox cp -L "$config/openvpn.conf" "$state/openvpn.conf"

    # A gateway that is already running keeps the grants that its updater has loaded.
    rules=$config/iptables.rules
    if [ -e /sys/class/net/tun0 ] && [ -e "$state/current" ]; then rules=$state/current/iptables.rules; fi

    # The rules come before forwarding, so that nothing ever passes unfiltered.
    if /usr/sbin/iptables-nft-restore <"$rules"; then
      back_end=iptables-nft
    elif /usr/sbin/iptables-legacy-restore <"$rules"; then
      back_end=iptables-legacy
    else
      fail "neither iptables-nft nor iptables-legacy could load the firewall; the node's kernel needs one of them, with NAT and conntrack"
    fi
    echo "openvpn init: loaded the firewall with $back_end"

    # A gateway's updater loads the grants with the same back end. Until it has, nothing is forwarded.
    echo "$back_end" >"$state/back-end"
    # The password of OpenVPN's management port, which every container of the pod could otherwise use.
    if [ ! -s "$state/password" ]; then
      /bin/busybox head -c 32 /dev/urandom | /bin/busybox sha256sum | /bin/busybox cut -c 1-64 >"$state/password"
    fi
    /bin/busybox chown 0:65534 "$state/password"
    /bin/busybox chmod 440 "$state/password"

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
    COMMIT
    *nat
    -A POSTROUTING -o tun0 -j MASQUERADE
    COMMIT
  load.sh: |
    #!/bin/sh
    # Puts one version of the clients' ConfigMap in force, or fails and changes nothing. Usage: load.sh FOLDER
    # shellcheck disable=SC2016 # the single quotes hold awk programs
    set -eu
    config=/etc/openvpn/config
    state=/var/lib/openvpn
    restore=/usr/sbin/$(/bin/busybox cat "$state/back-end")-restore

    fail() {
      echo "openvpn updater: $*" >&2
      exit 1
    }

    # Routes the CIDRs behind the sites of a version into the tunnel, and no others.
    route_sites() {
      /sbin/ip route show dev tun0 proto static | /bin/busybox awk -v sites="$1/input/sites" '
        BEGIN { while ((getline <sites) > 0) { wanted[$2] = 1; print "route replace " $2 " dev tun0 proto static" } }
        !($1 in wanted) && !(($1 "/32") in wanted) { print "route delete " $1 " dev tun0" }
      ' | /sbin/ip -batch -
    }

    # A number is never used twice, because connections keep it as their mark.
    number=$(($(/bin/busybox cat "$state/last-number" 2>/dev/null || echo 0) + 1))
    echo $number >"$state/last-number"
    next=$state/version.$number
    current=$(/bin/busybox readlink "$state/current" || true)
    for old in "$state"/version.*; do
      [ "$old" = "$current" ] || /bin/busybox rm -rf "$old"
    done

    /bin/busybox mkdir -p "$next/input" "$next/clients"
    for file in tunnel peers sites services directives iptables.rules; do
      /bin/busybox cp "$1/$file" "$next/input/"
    done
    /bin/busybox cp "$state/service-addresses" "$next/"
    [ "$(/bin/busybox cat "$next/input/tunnel")" = "$TUNNEL" ] ||
      fail "clientCidr or the shared clients' pool has changed, which only a new pod can follow"

    /bin/busybox awk -v new="$next" -v old="$state/current" -v mark=$number -f "$config/render.awk"
    "$restore" --test <"$next/iptables.rules" || fail "iptables refuses the new rules"

    # Each table changes in one step. If a later table or a route fails, the earlier ones are put back.
    if ! { "$restore" <"$next/iptables.rules" && route_sites "$next"; }; then
      if [ -n "$current" ]; then
        "$restore" <"$current/iptables.rules"
        route_sites "$current"
      else
        "$restore" <"$config/iptables.rules"
      fi
      fail "the kernel refuses the new rules or routes"
    fi

    /bin/busybox ln -sfn "$next" "$state/next"
    /bin/busybox mv -fT "$state/next" "$state/current"
    echo "openvpn updater: loaded version $number, with $(/bin/busybox wc -l <"$next/input/peers") clients and sites"
  metrics.sh: |
    #!/bin/sh
    # Serves the updater's gauge over HTTP. The default image has no web server, so nc runs this again for each request.
    set -eu

    if [ "${1:-}" != answer ]; then
      trap 'exit 0' TERM INT
      # BusyBox has two versions of nc, which spell "keep listening" differently.
      case $(/bin/busybox nc --help 2>&1) in
        *-lk*) listen=-lk ;;
        *) listen=-ll ;;
      esac
      /bin/busybox nc $listen -p "$PORT" -e /bin/busybox timeout 5 /bin/sh "$0" answer &
      wait $!
      exit 1
    fi

    # The request ends with a line that holds only a carriage return.
    while read -r line && [ ${#line} -gt 1 ]; do :; done

    # An updater that has stopped applies no update either.
    failed=1
    if /bin/sh /etc/openvpn/config/probe.sh updater >/dev/null 2>&1; then read -r failed </run/updater/failed; fi
    [ -e /run/updater/failed ] || failed=0

    body="# HELP netfabric_openvpn_update_failed Whether the latest change of clients or access is not in force.
    # TYPE netfabric_openvpn_update_failed gauge
    netfabric_openvpn_update_failed $failed
    "
    printf 'HTTP/1.1 200 OK\r\nContent-Type: text/plain; version=0.0.4\r\nContent-Length: %s\r\nConnection: close\r\n\r\n%s' \
      "${#body}" "$body"
  openvpn.conf: |
    proto udp
    explicit-exit-notify 1
    port 1194
    topology subnet
    server 10.20.0.0 255.255.255.0 nopool
    max-routes-per-client 65536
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
    client-config-dir /var/lib/openvpn/current/clients
    ccd-exclusive
    crl-verify /etc/openvpn/revoked dir
    script-security 2
    client-connect "/bin/sh /etc/openvpn/config/connect.sh"
    management 127.0.0.1 1195 /var/lib/openvpn/password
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
        updater)
          age=$(($(/bin/busybox date +%s) - $(/bin/busybox stat -c %Y /run/updater/failed)))
          [ "$age" -le 120 ] || fail "the updater has not looked for changes for $age s"
          ;;
        *) fail "unknown check $check" ;;
      esac
    done
  render.awk: |
    # Turns one version of the clients' ConfigMap into the files that OpenVPN and iptables read.
    #
    # Variables: `new`, the version's folder; `old`, the folder of the version in force; `mark`, the version's number.
    #
    # It reads, in `new`:
    #   input/tunnel          CLIENT_CIDR [POOL_CIDR]
    #   input/peers           COMMON_NAME ADDRESS SET...  The address is fixed, ~preferred, or the pool's CIDR
    #   input/sites           COMMON_NAME CIDR
    #   input/directives      SET DIRECTIVE
    #   input/iptables.rules  a chain for each set, and the placeholders @MARK@, @PEERS@ and @SERVICE_NAME@
    #   service-addresses     SERVICE_NAME ADDRESS
    #
    # It writes, in `new`:
    #   clients/COMMON_NAME   OpenVPN's client-config-dir
    #   iptables.rules        the input of iptables-restore
    #   sources               COMMON_NAME CIDR, for each source address that a peer has
    #   stale                 the common names whose sessions must end
    #   held                  the CIDRs that have changed hands, which are blocked until those sessions have ended

    BEGIN {
      read_tunnel()
      read_sets()
      read_peers()
      assign_addresses()
      write_client_files()
      write_sources()
      compare_with_old()
      write_rules()
    }

    function fail(message) {
      print "openvpn updater: " message
      exit 1
    }

    function number_of(address,    octets) {
      split(address, octets, /[.\/]/)
      return ((octets[1] * 256 + octets[2]) * 256 + octets[3]) * 256 + octets[4]
    }

    function address_of(number) {
      return int(number / 16777216) "." int(number / 65536) % 256 "." int(number / 256) % 256 "." number % 256
    }

    function size_of(cidr,    parts, size, bit) {
      split(cidr, parts, "/")
      size = 1
      for (bit = parts[2] + 0; bit < 32; bit++) size *= 2
      return size
    }

    function netmask_of(cidr) {
      return address_of(4294967296 - size_of(cidr))
    }

    # A person keeps their address when their certificate's generation, the part after "#", changes.
    function person_of(common_name) {
      sub(/#.*/, "", common_name)
      return common_name
    }

    # Addresses in the tunnel are kept as offsets from its first address.
    function read_tunnel(    offset, pool_end) {
      getline <(new "/input/tunnel")
      tunnel = $1
      pool = $2
      tunnel_start = number_of(tunnel)
      last_offset = size_of(tunnel) - 2
      if (pool == "") return
      pool_end = number_of(pool) - tunnel_start + size_of(pool)
      for (offset = number_of(pool) - tunnel_start; offset < pool_end; offset++) taken[offset] = 1
    }

    function read_sets(    file) {
      file = new "/input/directives"
      while ((getline <file) > 0) directives[$1] = directives[$1] substr($0, length($1) + 2) "\n"
      file = new "/input/iptables.rules"
      while ((getline <file) > 0) {
        rules[++rule_count] = $0
        if ($0 ~ /^:/) is_set[substr($1, 2)] = 1
        if ($1 == "-A") has_rules[$2] = 1
      }
    }

    function read_peers(    file, field) {
      file = new "/input/peers"
      while ((getline <file) > 0) {
        if ($1 ~ /^\.|\// || $1 == "DEFAULT" || ($1 in wanted)) fail("peers has a bad or repeated name: " $0)
        if ($2 !~ /^~?[0-9]+\.[0-9]+\.[0-9]+\.[0-9]+$/ && (pool == "" || $2 != pool)) fail("peers has a bad address: " $0)
        names[++peer_count] = $1
        wanted[$1] = $2
        for (field = 3; field <= NF; field++) {
          if (!($field in is_set)) fail("peers names an unknown set: " $0)
          sets[$1] = sets[$1] " " $field
        }
      }
      file = new "/input/sites"
      while ((getline <file) > 0) site_cidrs[$1] = site_cidrs[$1] " " $2
    }

    function take(name, offset) {
      if (offset < 2 || offset > last_offset || (offset in taken)) return 0
      taken[offset] = 1
      address[name] = address_of(tunnel_start + offset)
      return 1
    }

    function offset_of(text) {
      sub(/^~/, "", text)
      return number_of(text) - tunnel_start
    }

    function needs_address(name) {
      return wanted[name] ~ /^~/ && !(name in address)
    }

    # Fixed addresses come first, then those that people have now, so that a newcomer moves nobody.
    function assign_addresses(    file, lease, i, name, highest_free) {
      for (i = 1; i <= peer_count; i++) {
        name = names[i]
        if (wanted[name] ~ /^~|\//) continue
        if (!take(name, offset_of(wanted[name]))) fail("the address of " name " is taken, or lies outside " tunnel)
      }
      file = old "/sources"
      while ((getline <file) > 0) {
        if ($2 ~ /\/32$/ && !(person_of($1) in lease)) lease[person_of($1)] = offset_of($2)
      }
      close(file)
      for (i = 1; i <= peer_count; i++) {
        if (needs_address(names[i]) && (person_of(names[i]) in lease)) take(names[i], lease[person_of(names[i])])
      }
      for (i = 1; i <= peer_count; i++) {
        if (needs_address(names[i])) take(names[i], offset_of(wanted[names[i]]))
      }
      # The highest free address, which leaves the lowest for fixed ones.
      highest_free = last_offset
      for (i = 1; i <= peer_count; i++) {
        while (needs_address(names[i]) && !take(names[i], highest_free)) {
          if (--highest_free < 2) fail(tunnel " has no address left for " names[i])
        }
      }
    }

    function client_file(name,    text, list, count, i, lines, line_count, j, seen) {
      text = (name in address) ? "ifconfig-push " address[name] " " netmask_of(tunnel) "\n" : ""
      count = split(site_cidrs[name], list, " ")
      for (i = 1; i <= count; i++) text = text "iroute " address_of(number_of(list[i])) " " netmask_of(list[i]) "\n"
      count = split(sets[name], list, " ")
      for (i = 1; i <= count; i++) {
        line_count = split(directives[list[i]], lines, "\n")
        for (j = 1; j < line_count; j++) {
          if (!(lines[j] in seen)) text = text lines[j] "\n"
          seen[lines[j]] = 1
        }
      }
      return text
    }

    function write_file(file, text) {
      printf "%s", text >file
      close(file)
    }

    function write_client_files(    i) {
      for (i = 1; i <= peer_count; i++) {
        client_files[names[i]] = client_file(names[i])
        write_file(new "/clients/" names[i], client_files[names[i]])
      }
      # OpenVPN reads this for a client whose own file goes away during its handshake.
      write_file(new "/clients/DEFAULT", "disable\n")
    }

    function sources_of(name) {
      return ((name in address) ? address[name] "/32" : pool) site_cidrs[name]
    }

    function write_sources(    file, i, list, count, j) {
      file = new "/sources"
      printf "" >file
      for (i = 1; i <= peer_count; i++) {
        count = split(sources_of(names[i]), list, " ")
        for (j = 1; j <= count; j++) {
          print names[i], list[j] >file
          has_source[names[i] " " list[j]] = 1
        }
      }
      close(file)
    }

    # Whether a peer would be told the same as before, in whatever order.
    function is_told_the_same(name,    file, line, lines, old_count, kept_count) {
      file = old "/clients/" name
      old_count = kept_count = 0
      while ((getline line <file) > 0) {
        old_count++
        if (index("\n" client_files[name], "\n" line "\n")) kept_count++
      }
      close(file)
      return kept_count == old_count && kept_count == split(client_files[name] "end", lines, "\n") - 1
    }

    function compare_with_old(    file, stale, name, cidr) {
      # What an earlier version has not finished is carried over.
      file = old "/stale"
      while ((getline <file) > 0) stale[$1] = 1
      file = old "/held"
      while ((getline <file) > 0) held[$1] = 1

      file = old "/sources"
      while ((getline <file) > 0) {
        name = $1
        cidr = $2
        if (!(name in wanted) || !is_told_the_same(name)) stale[name] = 1
        # The pool belongs to all shared clients, which have the same access.
        if (!((name " " cidr) in has_source) && cidr != pool) held[cidr] = 1
      }
      write_keys(new "/stale", stale)
      write_keys(new "/held", held)
    }

    function write_keys(file, keys,    key) {
      printf "" >file
      for (key in keys) print key >file
      close(file)
    }

    function write_peer_rules(file,    cidr, i, sources, source_count, j, list, count, k) {
      for (cidr in held) {
        print "-A HELD -i tun0 -s " cidr " -j DROP" >file
        print "-A HELD -o tun0 -d " cidr " -j DROP" >file
      }
      for (i = 1; i <= peer_count; i++) {
        source_count = split(sources_of(names[i]), sources, " ")
        count = split(sets[names[i]], list, " ")
        for (j = 1; j <= source_count; j++) {
          for (k = 1; k <= count; k++) {
            if (list[k] in has_rules) print "-A PEERS -m conntrack --ctorigsrc " sources[j] " -j " list[k] >file
          }
        }
      }
    }

    function write_rules(    file, value, i, parts) {
      file = new "/service-addresses"
      while ((getline <file) > 0) value[$1] = $2
      value["MARK"] = mark

      file = new "/iptables.rules"
      for (i = 1; i <= rule_count; i++) {
        if (split(rules[i], parts, "@") != 3) print rules[i] >file
        else if (parts[2] == "PEERS") write_peer_rules(file)
        # The rule for a Service that has no address is left out.
        else if (parts[2] in value) print parts[1] value[parts[2]] parts[3] >file
      }
      close(file)
    }
  resolve.sh: |
    #!/bin/sh
    # Keeps the file service-addresses up to date, by asking the cluster's DNS about each granted Service.
    set -eu
    config=/etc/openvpn/config
    state=/var/lib/openvpn
    work=$state/resolver
    lookups_at_once=20

    # Prints the Services of the mounted version and of the one in force, which differ after a bad update.
    service_names() {
      /bin/busybox cat /etc/openvpn/clients/services "$state/current/input/services" 2>/dev/null |
        /bin/busybox grep -x '[a-z0-9][a-z0-9.-]*' | /bin/busybox sort -u
    }

    look_up_all() {
      /bin/busybox rm -rf "$work/answers"
      /bin/busybox mkdir "$work/answers"
      count=0
      while read -r name; do
        /bin/busybox timeout 3 /bin/busybox nslookup -type=a "$name." >"$work/answers/$name" 2>&1 &
        [ $(((count += 1) % lookups_at_once)) != 0 ] || wait
      done <"$work/names"
      wait
    }

    /bin/busybox mkdir -p "$work"
    while :; do
      service_names >"$work/names"
      if [ -s "$work/names" ] || [ -s "$state/service-addresses" ]; then
        look_up_all
        /bin/busybox awk -v work="$work" -v now="$(/bin/busybox date +%s)" -v cidrs="$SERVICE_CIDRS" -f "$config/answers.awk"
        /bin/busybox mv "$work/addresses" "$state/service-addresses"
      fi
      /bin/busybox sleep 3
    done
  start.sh: |
    #!/bin/sh
    # Starts OpenVPN, and notes which keys it read: it never reads them again by itself.
    set -eu
    /bin/busybox sha256sum /etc/openvpn/keys/* >/run/openvpn/keys.sha256
    # A gateway waits for its list of clients: a client that is refused once does not try again.
    for needed; do
      until [ -e "$needed" ]; do /bin/busybox sleep 0.2; done
    done
    exec /usr/sbin/openvpn --config /var/lib/openvpn/openvpn.conf
  update.sh: |
    #!/bin/sh
    # The updater's main loop. It keeps the firewall, the list of clients and the open sessions in step with the mounted
    # ConfigMaps and with the addresses of the granted Services, while OpenVPN keeps running.
    set -eu
    config=/etc/openvpn/config
    state=/var/lib/openvpn
    retry_seconds=10

    trap 'exit 0' TERM INT
    export XTABLES_LOCKFILE="$state/xtables.lock"

    [ -e "$state/service-addresses" ] || : >"$state/service-addresses"
    /bin/sh "$config/resolve.sh" &
    resolver=$!

    # Succeeds if the mounted version is in force, and no session is left that it does not allow.
    update() {
      result=0
      if [ "$version $addresses" != "$loaded" ]; then
        if /bin/sh "$config/load.sh" "/etc/openvpn/clients/$version"; then
          loaded="$version $addresses"
        else
          echo "openvpn updater: UPDATE FAILED, so the clients and rules from before stay in force" >&2
          result=1
          follow_services
        fi
      fi
      /bin/sh "$config/disconnect.sh" || result=1
      return $result
    }

    # The rules from before a bad update must still follow their Services.
    follow_services() {
      [ -e "$state/current" ] || return 0
      [ "$addresses" != "$(/bin/busybox cat "$state/current/service-addresses")" ] || return 0
      /bin/sh "$config/load.sh" "$state/current/input" || true
    }

    loaded=
    seen=
    failed=0
    retry_in=0
    while kill -0 $resolver; do
      # The kubelet switches this link once all files of a new version are in place.
      version=$(/bin/busybox readlink /etc/openvpn/clients/..data)
      addresses=$(/bin/busybox cat "$state/service-addresses")
      inputs="$version $addresses $(/bin/busybox readlink /etc/openvpn/revoked/..data || true)"

      retry_in=$((retry_in - 1))
      if [ "$inputs" != "$seen" ] || { [ $failed = 1 ] && [ $retry_in -le 0 ]; }; then
        seen=$inputs
        retry_in=$retry_seconds
        if update; then failed=0; else failed=1; fi
      fi
      # Written in place, so that a reader never finds it empty. Its age tells the probe that this loop runs.
      echo $failed 1<>/run/updater/failed
      /bin/busybox sleep 1
    done
    echo "openvpn updater: the loop that resolves the Services has ended" >&2
    exit 1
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
  directives: |
    a-776305fc046eee89 push "route 10.96.4.20 255.255.255.255"
  iptables.rules: |
    *filter
    :INPUT ACCEPT [0:0]
    :FORWARD DROP [0:0]
    :OUTPUT ACCEPT [0:0]
    :HELD - [0:0]
    :PEERS - [0:0]
    :PORTS - [0:0]
    :PASS - [0:0]
    :a-776305fc046eee89 - [0:0]
    -A INPUT -i tun0 -m conntrack --ctstate RELATED,ESTABLISHED -j ACCEPT
    -A INPUT -i tun0 -d 10.20.0.1 -p icmp --icmp-type echo-request -j ACCEPT
    -A INPUT -i tun0 -j DROP
    -A FORWARD -j HELD
    -A FORWARD -m connmark --mark @MARK@ -j ACCEPT
    -A FORWARD -m conntrack --ctstate INVALID -j DROP
    -A FORWARD -i tun0 -m conntrack --ctdir ORIGINAL -j PEERS
    -A FORWARD -o tun0 -m conntrack --ctdir REPLY -j PEERS
    -A FORWARD ! -i tun0 -o tun0 -m conntrack --ctdir ORIGINAL -j PORTS
    -A FORWARD -i tun0 ! -o tun0 -m conntrack --ctdir REPLY -j PORTS
    -A PEERS @PEERS@
    -A PASS -j CONNMARK --set-mark @MARK@
    -A PASS -j ACCEPT
    -A a-776305fc046eee89 -m conntrack --ctorigdst 10.96.4.20/32 -p tcp --ctorigdstport 443 -j PASS
    COMMIT
    *nat
    -A POSTROUTING -o tun0 -j MASQUERADE
    -A POSTROUTING -s 10.20.0.0/24 -j MASQUERADE
    COMMIT
  peers: |
    ann 10.20.0.10 a-776305fc046eee89
  services: ""
  sites: ""
  tunnel: |
    10.20.0.0/24
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: vpn
    app.kubernetes.io/name: openvpn-gateway
  name: vpn-revoked
  namespace: openvpn-vpn
data: {}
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
  secrets: vpn-tls-crypt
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
        cdk8s-netfabric/config-hash: c7e79acbaa6decc92da821627382f24248523f1da1306028e2adbf8eaf6fb609
      labels:
        app.kubernetes.io/instance: vpn
        app.kubernetes.io/name: openvpn-gateway
    spec:
      automountServiceAccountToken: false
      containers:
        - command:
            - /bin/sh
            - /etc/openvpn/config/start.sh
            - /var/lib/openvpn/current/clients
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
            - mountPath: /etc/openvpn/revoked
              name: revoked
              readOnly: true
            - mountPath: /var/lib/openvpn
              name: state
              readOnly: true
            - mountPath: /run/openvpn
              name: run
        - command:
            - /bin/sh
            - /etc/openvpn/config/update.sh
          env:
            - name: TUNNEL
              value: 10.20.0.0/24
            - name: SERVICE_CIDRS
              value: 10.96.0.0/12
            - name: MANAGEMENT_PORT
              value: "1195"
          image: europe-docker.pkg.dev/gardener-project/releases/gardener/vpn-server:0.51.0
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - /bin/sh
                - /etc/openvpn/config/probe.sh
                - updater
            failureThreshold: 2
            initialDelaySeconds: 60
            periodSeconds: 30
            timeoutSeconds: 5
          name: updater
          resources:
            requests:
              cpu: 20m
              memory: 16Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add:
                - NET_ADMIN
                - NET_RAW
              drop:
                - ALL
            readOnlyRootFilesystem: true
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
            - mountPath: /etc/openvpn/revoked
              name: revoked
              readOnly: true
            - mountPath: /run/openvpn
              name: run
              readOnly: true
            - mountPath: /var/lib/openvpn
              name: state
            - mountPath: /run/updater
              name: updater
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
        - configMap:
            name: vpn-revoked
          name: revoked
        - emptyDir:
            medium: Memory
          name: updater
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
--- # edge/network.k8s.yaml
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    pod-security.kubernetes.io/enforce: privileged
  name: wireguard-mesh
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: mesh
  namespace: wireguard-mesh
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: wireguard-mesh
spec:
  failurePolicy: Fail
  matchConditions:
    - expression: request.userInfo.username == 'system:serviceaccount:wireguard-mesh:mesh'
      name: account
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
          - nodes/status
  validations:
    - expression: request.userInfo.extra[?'authentication.kubernetes.io/node-name'][?0].orValue('') == object.metadata.name
      message: this account may change only the Node that its pod runs on
    - expression: variables.now.all(k, k in ['cdk8s-netfabric/wg0-public-key', 'cdk8s-netfabric/wg0-addresses'] || (k in variables.was && variables.was[k] == variables.now[k])) && variables.was.all(k, k in ['cdk8s-netfabric/wg0-public-key', 'cdk8s-netfabric/wg0-addresses'] || k in variables.now)
      message: this account may change no annotation but cdk8s-netfabric/wg0-public-key and cdk8s-netfabric/wg0-addresses
    - expression: object.metadata.?labels == oldObject.metadata.?labels && object.metadata.?ownerReferences == oldObject.metadata.?ownerReferences && object.metadata.?finalizers == oldObject.metadata.?finalizers && object.status == oldObject.status
      message: this account may change nothing of a Node but the annotations cdk8s-netfabric/wg0-public-key and cdk8s-netfabric/wg0-addresses
  variables:
    - expression: object.metadata.?annotations.orValue({})
      name: now
    - expression: oldObject.metadata.?annotations.orValue({})
      name: was
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: wireguard-mesh
spec:
  policyName: wireguard-mesh
  validationActions:
    - Deny
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: wireguard-mesh
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: wireguard-mesh
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: wireguard-mesh
subjects:
  - kind: ServiceAccount
    name: mesh
    namespace: wireguard-mesh
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: mesh
    app.kubernetes.io/name: wireguard-mesh
  name: mesh
  namespace: wireguard-mesh
data:
  agent.sh: |
    #!/bin/bash
    # Keeps this node's WireGuard interface and its peers in step with the cluster's Nodes. Every step is safe to repeat.
    set -uo pipefail
    umask 077
    here=${BASH_SOURCE[0]%/*}
    # shellcheck source=common.sh
    source "$here/common.sh"

    readonly overhead=80
    readonly psk_file=${PSK_FILE:-/dev/null}
    readonly check_seconds=2
    readonly peers_checked_per_second=100
    readonly peers_set_at_once=100
    problem='' public_key='' underlay_link='' publish_failures=0 next_publish=0 publish_problem=''

    fail() { problem=$1; return 1; }

    ensure_key() {
      if [[ ! -s $state/private-key ]]; then
        wg genkey >"$state/private-key.new" && mv "$state"/private-key{.new,} || fail 'cannot write the private key' || return
        log 'made a new key'
      fi
      public_key=$(wg pubkey <"$state/private-key") || fail "the private key is damaged; delete $HOST_DIRECTORY/private-key on the node" || return
      # Earlier keys stay listed, so that the interface is still known as ours after a rotation.
      grep -qsxF -- "$public_key" "$state/public-keys" || echo "$public_key" >>"$state/public-keys"
    }

    ensure_interface() {
      local error
      if [[ $USERSPACE == true && ! -e /sys/class/net/$INTERFACE/tun_flags ]] && interface_is_ours; then
        ip link del dev "$INTERFACE" && log "deleted the kernel's $INTERFACE, for wireguard-go to replace"
      fi
      if [[ ! -e /sys/class/net/$INTERFACE ]]; then
        [[ $USERSPACE == false ]] || fail "waiting for the wireguard-go container to create $INTERFACE" || return
        error=$(ip link add name "$INTERFACE" type wireguard 2>&1) ||
          fail "cannot create $INTERFACE ($error); load the kernel's wireguard module, or set userspace: true on the WireGuardMesh" || return
        log "created $INTERFACE"
      fi
      interface_is_ours ||
        fail "$INTERFACE is not this mesh's, and is left alone; choose another interfaceName, or use WireGuardMesh.fromExisting" || return
      [[ $(wg show "$INTERFACE" public-key) == "$public_key" && $(wg show "$INTERFACE" listen-port) == "$PORT" ]] ||
        wg set "$INTERFACE" private-key "$state/private-key" listen-port "$PORT" || fail "cannot set the key and UDP port $PORT of $INTERFACE"
    }

    make_plan() {
      [[ -s $run/nodes.json ]] || fail 'waiting for the first list of Nodes' || return
      [[ $psk_file == /dev/null ]] || wg pubkey <"$psk_file" &>/dev/null ||
        fail 'the pre-shared key is not 32 bytes in base64; make one with "wg genpsk"' || return
      jq -c -L "$here" -f "$here/peers.jq" --slurpfile last "$run/peers.json" "$run/nodes.json" >"$run/peers.new" &&
        mv "$run"/peers.{new,json} &&
        jq -r -L "$here" -f "$here/plan.jq" --arg ownKey "$public_key" --rawfile psk "$psk_file" \
          --rawfile dump <(wg show "$INTERFACE" dump) --rawfile lastPlan "$run/plan" "$run/peers.json" >"$run/plan.new" &&
        mv "$run"/plan{.new,} || fail 'cannot work out the peers' || return
      say skipped "$(planned skip)"
    }

    planned() { sed -n "s/^$1 //p" "$run/plan"; }

    # Carries out up to `peers_set_at_once` lines of the plan with one command.
    change_peers() { # LINE...
      local line verb key node settings arguments=() messages=()
      for line; do
        read -r verb key node settings <<<"$line"
        if [[ $verb == remove ]]; then
          arguments+=(peer "$key" remove)
          messages+=("removed peer $key")
        else
          # shellcheck disable=SC2206 # several words, each checked by peer.jq
          arguments+=(peer "$key" preshared-key "$psk_file" $settings)
          messages+=("set peer $node: $key $settings")
        fi
      done
      wg set "$INTERFACE" "${arguments[@]}" || return
      for line in "${messages[@]}"; do log "$line"; done
    }

    apply_peers() {
      local lines line status=0
      while mapfile -t -n "$peers_set_at_once" lines && ((${#lines[@]} > 0)); do
        : >"$run/heartbeat"
        settled_peers=''
        # One peer that wg refuses must not hold up the others.
        change_peers "${lines[@]}" || for line in "${lines[@]}"; do change_peers "$line" || status=1; done
      done < <(grep -E '^(remove|set) ' "$run/plan")
      ((status == 0)) || fail 'cannot set every peer'
    }

    # The link that holds the node's own address, or else the default route's.
    detect_mtu() {
      local address link=''
      address=$(planned node-ip)
      [[ -z $address ]] || read -r _ link _ < <(ip -o address show to "$address")
      [[ -n $link && $link != lo ]] || link=$({ ip -4 route show default; ip -6 route show default; } | sed -n '1s/.* dev \([^ ]*\).*/\1/p')
      if [[ -n $link && $link != "$INTERFACE" ]]; then
        underlay_link=$link
        mtu=$(($(<"/sys/class/net/$link/mtu") - overhead))
        say mtu "$link leaves $INTERFACE an MTU of $mtu"
      else
        mtu=$((1500 - overhead))
        say mtu "found no link to measure, so assumed 1500, which leaves $INTERFACE an MTU of $mtu"
      fi
    }

    # The MTU comes before the addresses, because flanneld reads it as soon as it sees one.
    configure_link() {
      local mtu=${MTU:-} wanted address range
      wanted=$(planned address)
      [[ -n $wanted ]] || fail "Node $NODE_NAME has no address on the mesh yet: $(planned fault)" || return
      [[ -n $mtu ]] || detect_mtu
      ip link set dev "$INTERFACE" mtu "$mtu" up || fail "cannot bring $INTERFACE up; is UDP port $PORT taken?" || return
      while read -r _ _ _ address _; do
        [[ $wanted == *"$address "* ]] || ip address del "$address" dev "$INTERFACE"
      done < <(ip -o address show dev "$INTERFACE" scope global)
      while read -r address range; do
        [[ -n $(ip -o address show dev "$INTERFACE" to "${address%/*}") ]] || ip address add "$address" dev "$INTERFACE" ||
          fail "cannot give $INTERFACE the address $address" || return
        [[ -n $(ip_for "$range" route show exact "$range" dev "$INTERFACE") ]] || ip route add "$range" dev "$INTERFACE" ||
          fail "cannot route $range to $INTERFACE" || return
      done <<<"$wanted"
    }

    ensure_published() {
      local announcement
      announcement=$(planned announce)
      [[ -n $(planned publish) || -n $announcement ]] || return 0
      ((SECONDS >= next_publish)) || fail "$publish_problem" || return
      if ! annotate "$KEY_ANNOTATION=$public_key" ${announcement:+"$ADDRESSES_ANNOTATION=$announcement"}; then
        publish_failures=$((publish_failures + 1))
        next_publish=$((SECONDS + 1 + $(retry_delay_ms "$publish_failures") / 1000))
        publish_problem="cannot publish the public key: $refusal"
        fail "$publish_problem"
        return
      fi
      publish_failures=0
      log "published the public key $public_key"
    }

    reconcile() {
      { apply_guards || fail 'cannot put the guards in force'; } &&
        ensure_key && ensure_interface && make_plan && { apply_peers; configure_link; } && ensure_published && [[ -z $problem ]]
    }

    # Sets `local_state` to all that a pass looks after, but the peers. This is most of what an idle agent does, so it
    # starts only two processes.
    read_local_state() {
      local file text range queries="address show dev $INTERFACE up"
      for range in $MESH_CIDRS; do
        queries+=$'\n'"route show table all exact $range dev $INTERFACE"
        queries+=$'\n'"route show table all exact $range proto ${guard_route##* }"
      done
      local_state=$(exec ip -oneline -force -batch - 2>&1 <<<"$queries")
      local_state+=$(exec nft -s list table inet "$GUARD_TABLE" 2>&1)
      for file in /sys/class/net/{"$INTERFACE","${underlay_link:-lo}"}/mtu "$state/private-key" "$psk_file"; do
        text=''
        read -r text 2>/dev/null <"$file"
        local_state+=" $text"
      done
    }

    # Without handshakes and counters, and sorted, since wireguard-go lists its peers in any order.
    peer_state() { wg show "$INTERFACE" dump 2>&1 | cut -f 1-4,8 | sort | sha256sum; }

    # Sets when to look at the peers again: the more there are, the more a look costs.
    schedule_peer_check() { next_peer_check=$((SECONDS + peer_count / peers_checked_per_second)); }

    # A state counts as settled only if a whole pass found it right, so a fault during a pass is seen at the next check.
    check_node() { # NODES_CHANGED
      local local_state local_before peers_before=$settled_peers review
      read_local_state
      local_before=$local_state
      if ((SECONDS >= next_peer_check)); then
        peers_before=$(peer_state)
        schedule_peer_check
        ((SECONDS < next_review)) || settled_local=''
      fi
      if ! $1 && [[ -z $problem && $local_before == "$settled_local" && $peers_before == "$settled_peers" ]]; then return 0; fi

      problem='' settled_local='' settled_peers=$peers_before
      reconcile || return
      read_local_state
      [[ $local_state != "$local_before" ]] || settled_local=$local_before
      peer_count=$(grep -c '^endpoint ' "$run/plan")
      review=$(planned review)
      next_review=$((SECONDS + ${review:-10 ** 9}))
    }

    # Waits until the next check is due, and succeeds at once if the Nodes have changed.
    await_change() {
      read -rt "$check_seconds" -u "$changes"
      case $? in
        0) while read -rt 0 -u "$changes" && read -ru "$changes"; do :; done ;;
        1) log 'the watch of the Nodes has ended' && exit 1 ;;
        *) return 1 ;;
      esac
    }

    chmod 700 "$state"
    rm -f "$run/ready"
    : >"$run/plan"
    : >"$run/peers.json"
    apply_guards # before the first API call, which may take long to fail
    exec {changes}< <(exec bash "$here/watch-nodes.sh")
    settled_local='' settled_peers='' peer_count=0 next_peer_check=0 next_review=0 nodes_changed=true
    while :; do
      : >"$run/heartbeat"
      if check_node "$nodes_changed"; then : >"$run/ready"; else rm -f "$run/ready"; fi
      say status "${problem:-$INTERFACE is up}"
      if await_change; then nodes_changed=true; else nodes_changed=false; fi
    done
  announcement.jq: |
    # The watch shows only a Node's metadata. So each agent repeats the rest in an annotation, which tells the others when
    # to read its Node again. They take the addresses from the Node, never from the annotation.
    def announcement: [.uid, .podCidrs[], (.addresses[] | "\(.type)=\(.address)")] | tojson;
  common.sh: |
    # shellcheck shell=bash
    # What the agent, its watch and the uninstaller share.

    readonly state=/var/lib/mesh # on the node
    # shellcheck disable=SC2034 # for the scripts that source this one
    readonly run=/run/mesh # in the pod
    # shellcheck source=pod.sh
    source "${BASH_SOURCE[0]%/*}/pod.sh"
    # shellcheck source=guards.sh
    source "${BASH_SOURCE[0]%/*}/guards.sh"
    # shellcheck source=requests.sh
    source "${BASH_SOURCE[0]%/*}/requests.sh"

    # annotate ANNOTATION=VALUE...: sets annotations of this Node. An empty value removes one.
    annotate() {
      local patch
      patch=$(jq -cn '$ARGS.positional | map(index("=") as $at | {(.[:$at]): (.[$at + 1:] | if . == "" then null else . end)})
        | {metadata: {annotations: add}}' --args "$@")
      request "/api/v1/nodes/$NODE_NAME/status" --request PATCH --header 'Content-Type: application/merge-patch+json' --data-binary "$patch"
    }

    # True for a WireGuard interface that has no key yet, or one that this agent gave it.
    interface_is_ours() {
      local key
      key=$(wg show "$INTERFACE" public-key 2>/dev/null) || return 1
      [[ $key == '(none)' ]] || grep -qsxF -- "$key" "$state/public-keys"
    }
  events.jq: |
    # Turns a watch of the Nodes' metadata into lines for watch-nodes.sh, and drops the events that change nothing of
    # the kept Nodes ($kept), such as heartbeats:
    #   version VERSION | change VERSION NAME JSON | read VERSION NAME JSON | error CODE MESSAGE
    # `read` is a change for which the whole Node has to be read.
    include "announcement";

    def annotated: [.uid, .key, .endpoint, .announced];

    # `read` is the announcement that the kept addresses answer to. It is null while they may be incomplete.
    def remembered($read): {uid, announced, annotated: (annotated | tojson), read: $read};

    def node_of_event:
      .object.metadata | {
        name,
        uid,
        key: .annotations[$ENV.KEY_ANNOTATION],
        endpoint: .annotations[$ENV.ENDPOINT_ANNOTATION],
        announced: .annotations[$ENV.ADDRESSES_ANNOTATION]
      };

    def announces_news($held): .announced != null and .announced != $held.announced and .announced != $held.read;

    def needs_reading($held): .name == $ENV.NODE_NAME or (.key != null and ($held.read == null or announces_news($held)));

    # An agent announces only once its Node has a podCIDR. An announcement copied from an earlier Node shows nothing.
    def own_announcement: .uid as $uid | if .announced // "" | contains($uid) then .announced else null end;

    def error_line: "error \(.code // 0 | tostring | @uri) \(.message // "the answer is not a watch" | tostring | gsub("\\s"; " "))";

    foreach inputs as $event (
      {known: ($kept[0] | map({(.name): remembered(if .podCidrs == [] then null else announcement end)}) | add)};
      $event.object.metadata.resourceVersion as $version
      | if $event.type == "ERROR" then .line = ($event.object | error_line)
        elif $version == null then .line = ($event | error_line)
        elif $event.type == "BOOKMARK" then .line = "version \($version)"
        else
          ($event | node_of_event) as $node
          | (.known[$node.name] | if .uid == $node.uid then . else null end) as $held
          | if $event.type == "DELETED" then
              .line = "change \($version) \($node.name) \({name: $node.name, deleted: true})" | del(.known[$node.name])
            elif $node | needs_reading($held) then
              .line = "read \($version) \($node.name) \($node)" | .known[$node.name] = ($node | remembered(own_announcement))
            elif ($node | annotated | tojson) != $held.annotated then
              .line = "change \($version) \($node.name) \($node)" | .known[$node.name] = ($node | remembered($held.read))
            else .line = null
            end
        end;
      .line // empty
    )
  guards.nft: |
    add table inet netfabric-mesh-wg0
    delete table inet netfabric-mesh-wg0
    table inet netfabric-mesh-wg0 {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.250.0.0/23 oifname != "lo" oifname != "wg0" counter drop
      }
    }
  guards.sh: |
    # shellcheck shell=sh
    # The guards, for other scripts to source. They outlive the pod on purpose: only an explicit removal ends them.
    #   GUARD_RANGES     ranges that must never follow the default route
    #   GUARD_TABLE      the nftables table that the file GUARD_RULES defines, if there is one
    #   GUARD_INTERFACE  the interface that GUARD_MESH_RANGES are behind, where the hosts route them

    # Any real route wins over this metric. The protocol number only marks the routes as ours.
    guard_route='metric 4096 proto 211'
    guard_rules_in_force=

    ip_for() {
      case $1 in
        *:*) shift && ip -6 "$@" ;;
        *) shift && ip -4 "$@" ;;
      esac
    }

    # A guard narrower than the hosts' own route would win over it, and cut the node off.
    would_shadow_route() {
      [ -z "$(ip_for "$1" route show root "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ] &&
        [ -n "$(ip_for "$1" route show match "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ]
    }

    check_mesh_ranges() {
      for range in ${GUARD_MESH_RANGES:-}; do
        if would_shadow_route "$range"; then
          echo "$GUARD_INTERFACE routes a wider range than $range; give the mesh that whole range as its cidr" >&2
          remove_guard_route "$range" # from before the interface was there
          return 1
        fi
      done
    }

    # Puts the guards in force, or back in force. Safe to repeat.
    apply_guards() {
      check_mesh_ranges || return 1
      for range in $GUARD_RANGES; do
        # shellcheck disable=SC2086 # several words
        ip_for "$range" route replace unreachable "$range" $guard_route || return 1
      done
      [ -n "${GUARD_TABLE:-}" ] || return 0
      # Each load makes every other user of nftables on the node read its rules again, so load only what is amiss.
      if [ -z "$guard_rules_in_force" ] || [ "$(nft -s list table inet "$GUARD_TABLE" 2>/dev/null)" != "$guard_rules_in_force" ]; then
        nft -f "$GUARD_RULES" || return 1
        guard_rules_in_force=$(nft -s list table inet "$GUARD_TABLE")
      fi
    }

    remove_guard_table() {
      nft "add table inet $1; delete table inet $1"
    }

    remove_guard_route() {
      # shellcheck disable=SC2086 # several words
      ip_for "$1" route flush exact "$1" type unreachable $guard_route
    }

    # What a pod network's guards left, whatever its ranges were.
    remove_pod_guards() {
      for family in -4 -6; do
        # shellcheck disable=SC2086 # several words
        ip "$family" route flush type unreachable $guard_route || return 1
      done
      remove_guard_table netfabric-pods
    }
  list.jq: |
    # Reads a NodeList under --stream, and keeps only what nodes.jq looks at. Parsed whole, 5,000 Nodes take 500 MB.

    def is_wanted_of_node:
      if .[0] == "status" then .[1] == "addresses"
      elif .[0] == "spec" then .[1] == "podCIDR" or .[1] == "podCIDRs"
      elif .[1] == "annotations" then .[2] == ($ENV.KEY_ANNOTATION, $ENV.ENDPOINT_ANNOTATION, $ENV.ADDRESSES_ANNOTATION)
      else .[1] == "name" or .[1] == "uid"
      end;

    # Most of a Node is these two, so they are dropped by the cheapest test.
    def is_bulk: .[3] == "images" or .[3] == "managedFields";

    [inputs | select(.[0] | is_bulk | not) | select(length == 2 and (.[0] | .[0] != "items" or (.[2:] | is_wanted_of_node)))]
    | def assemble($depth): reduce .[] as [$path, $value] ({}; setpath($path[$depth:]; $value));
      (map(select(.[0][0] != "items")) | assemble(0))
      + {items: (map(select(.[0][0] == "items")) | group_by(.[0][1]) | map(assemble(2)))}
  merge.jq: |
    # The kept Nodes after some changes (events.jq). $read holds lists (nodes.jq) of the Nodes that were read whole for them.
    # Annotations come from the events alone, which are in order; a read may be ahead of the watch.
    def by_name: map({(.name): .}) | add // {};

    def addresses_of($uid): select(. != null and .uid == $uid) | {podCidrs, addresses};

    ($changes | by_name) as $latest
    | ($read | add // [] | by_name) as $fresh
    | (map(select($latest[.name])) | by_name) as $former
    | map(select($latest[.name] | not)) + [
        $latest[] | select(.deleted | not) | .uid as $uid
        | . + first(($fresh[.name], $former[.name] | addresses_of($uid)), {podCidrs: [], addresses: []})
      ]
    | sort_by(.name)
  nodes.jq: |
    # What the mesh needs of a NodeList. Anything else is an error, so that a stray answer cannot empty the mesh.
    # These programs read $ENV, since `env` copies the whole environment at each use.
    if .kind != "NodeList" then error("the answer is not a NodeList") else . end
    | [.items[]? | {
        name: .metadata.name,
        uid: .metadata.uid,
        key: .metadata.annotations[$ENV.KEY_ANNOTATION],
        endpoint: .metadata.annotations[$ENV.ENDPOINT_ANNOTATION],
        announced: .metadata.annotations[$ENV.ADDRESSES_ANNOTATION // ""],
        podCidrs: (.spec.podCIDRs // [.spec.podCIDR // empty]),
        addresses: (.status.addresses // [] | map(select(.type == "InternalIP" or .type == "ExternalIP")))
      }]
    | sort_by(.name)
  peer.jq: |
    # Reads one Node (nodes.jq) as a peer, without regard to the others.
    # An annotation is anyone's text, so nothing of it is passed on unchecked.
    # The address functions are in this file because jq 1.8.2 crashes on a module that includes another.

    # IP addresses as arrays of 32 or 128 bits, since jq's numbers cannot hold an IPv6 address.

    def to_bits($width): . as $number | [range($width - 1; -1; -1) | ($number / pow(2; .) | floor) % 2];
    def from_bits: reduce .[] as $bit (0; . * 2 + $bit);
    def groups($width): [range(0; length; $width) as $start | .[$start:$start + $width] | from_bits];

    def from_hex: reduce (ascii_downcase | explode[]) as $char (0; . * 16 + $char - (if $char > 57 then 87 else 48 end));
    def to_hex: (if . >= 16 then . / 16 | floor | to_hex else "" end) + "0123456789abcdef"[. % 16:. % 16 + 1];

    # Each parser gives nothing for text that is not what it reads.
    def parse_ipv4:
      select(test("\\A(0|[1-9][0-9]{0,2})(\\.(0|[1-9][0-9]{0,2})){3}\\z"))
      | split(".") | map(tonumber) | select(all(. < 256)) | map(to_bits(8)) | add;

    def parse_ipv6:
      split("::") | map(split(":")) | (add // [] | length) as $given
      | if length == 2 and $given < 8 then .[0] + [range(8 - $given) | "0"] + .[1] elif length == 1 and $given == 8 then .[0] else empty end
      | select(all(test("\\A[0-9a-fA-F]{1,4}\\z"))) | map(from_hex | to_bits(16)) | add;

    def parse_ip: if contains(":") then parse_ipv6 else parse_ipv4 end;

    def parse_cidr: capture("\\A(?<ip>[^/]+)/(?<prefix>[0-9]{1,3})\\z") | {bits: (.ip | parse_ip), prefix: (.prefix | tonumber)};

    # The spelling that wg and ip print, so that their output compares as text.
    def format_ip:
      if length == 32 then groups(8) | map(tostring) | join(".")
      else
        (":" + (groups(16) | map(to_hex) | join(":")) + ":") as $text
        | ([range(8; 1; -1) | ":" + "0:" * . | select(inside($text))] | first) as $zeros
        | if $zeros == null then $text[1:-1]
          else ($text | index($zeros)) as $at | ($text[:$at] | ltrimstr(":")) + "::" + ($text[$at + ($zeros | length):] | rtrimstr(":"))
          end
      end;

    def format_cidr: "\(.bits | format_ip)/\(.prefix)";

    def within($range): length == ($range.bits | length) and .[:$range.prefix] == $range.bits[:$range.prefix];

    def address_at($offset): .prefix as $prefix | (.bits | length) as $width | .bits[:$prefix] + ($offset | to_bits($width - $prefix));

    def ranges: split(" ") | map(parse_cidr);
    def quoted: tojson | .[:80];

    def mesh_ranges: {mesh: ($ENV.MESH_CIDRS | ranges), pods: ($ENV.POD_CIDRS | ranges), nodeMask: ($ENV.NODE_MASK | tonumber)};

    # A node's place in the first pod range is its place in the mesh, so no allocator is needed.
    def with_addresses($meshRanges; $podRanges; $nodeMask):
      [.podCidrs[] | parse_cidr] as $blocks
      | ($blocks | map(select(.bits | within($podRanges[0]))) | first) as $block
      | if $blocks == [] then .fault = "it has no podCIDR"
        elif $block == null or any($blocks[]; . as $each | all($podRanges[]; . as $range | $each.prefix < .prefix or ($each.bits | within($range) | not)))
        then .fault = "its podCIDRs \(.podCidrs | quoted) are not within \($ENV.POD_CIDRS)"
        elif $block.prefix != $nodeMask then .fault = "its podCIDR \($block | format_cidr) is not a /\($nodeMask), the network's nodeCidrMaskSize"
        else
          ($block.bits[$podRanges[0].prefix:$nodeMask] | from_bits + 1) as $offset
          | .offset = $offset
          | .own = [select(.name == $ENV.NODE_NAME) | $meshRanges[] | "\(address_at($offset) | format_ip)/\(.prefix) \(format_cidr)"]
          | .allowed = ([($meshRanges[] | address_at($offset) | {bits: ., prefix: length}), $blocks[] | format_cidr] | sort)
        end;

    def with_key:
      if .key // "" | test("\\A[A-Za-z0-9+/]{42}[AEIMQUYcgkosw048]=\\z") and . != "A" * 43 + "=" | not then .fault = "its key \(.key | quoted) is malformed"
      else . end;

    def node_ips($type): .addresses[] | select(.type == $type) | .address | parse_ip;

    def parse_endpoint:
      first({ip: parse_ip}, (capture("\\A(\\[(?<v6>.*)\\]|(?<v4>[^:]*))(:(?<port>[1-9][0-9]{0,4}))?\\z") | {ip: (.v6 // .v4 // empty | parse_ip), port}))
      | select(.port // "1" | tonumber < 65536);

    def with_endpoint($tunnelRanges):
      (if .endpoint == null then [{ip: (node_ips($ENV.ENDPOINT_TYPE), node_ips("InternalIP"))}] else [.endpoint | parse_endpoint] end | first) as $found
      | if .endpoint == "none" then .endpoint = null
        elif $found == null then (if .endpoint == null then . else .fault = "its endpoint \(.endpoint | quoted) is not IP, IP:PORT or none" end)
        elif any($tunnelRanges[]; . as $range | $found.ip | within($range))
        then .fault = "its endpoint \($found.ip | format_ip) lies inside the tunnel"
        else .endpoint = ($found.ip | format_ip | if contains(":") then "[\(.)]" else . end) + ":" + ($found.port // $ENV.PORT)
        end;

    def unless_faulty(step): . as $node | if .fault then . else try step catch ($node + {fault: "it cannot be read"}) end;

    # Gives `offset`, `own`, `allowed` and `endpoint`, or a `fault`. `node` is what they were read from.
    def as_peer($ranges):
      . as $node
      # A new Node's podCIDR is not read until it has a key.
      | if .key == null and .name != $ENV.NODE_NAME then .fault = "it has published no key yet" else . end
      | unless_faulty(with_addresses($ranges.mesh; $ranges.pods; $ranges.nodeMask))
      | unless_faulty(with_key)
      | unless_faulty(with_endpoint($ranges.mesh + $ranges.pods))
      | {name, key, offset, own, allowed, endpoint, fault, node: $node};
  peers.jq: |
    # Reads the Nodes as peers. That takes a millisecond each, so a Node that is as it was in $last is not read again.
    include "peer";

    mesh_ranges as $ranges
    | ($last[0] // [] | map({(.name): .}) | add // {}) as $lastByName
    | map(. as $node | $lastByName[.name] | if .node == $node then . else $node | as_peer($ranges) end)
  plan.jq: |
    # Turns the Nodes (nodes.jq, or already read by peers.jq) and the interface's present peers ($dump) into lines for the agent:
    #   address ADDRESS/PREFIX RANGE | fault TEXT | node-ip IP | publish key | announce TEXT | skip TEXT
    #   remove KEY | set KEY NODE SETTINGS | endpoint KEY ENDPOINT | review SECONDS
    # During a rollout, an agent that is not yet replaced runs this file and nodes.jq from the new ConfigMap.
    include "announcement";
    include "peer";

    # WireGuard gives up a session after this long without a handshake.
    def session_seconds: 180;

    ($psk | gsub("\\s"; "") | if . == "" then "(none)" else . end) as $wantedPsk
    | (if $ENV.KEEPALIVE == "0" then "off" else $ENV.KEEPALIVE end) as $keepalive
    | ($dump | split("\n")[1:] | map(split("\t") | select(length == 8) | {
        (.[0]): {psk: .[1], endpoint: .[2], allowed: (.[3] | split(",") | sort), handshake: (.[4] | tonumber), keepalive: .[7]}
      }) | add // {}) as $present
    | ($lastPlan | split("\n") | map(select(startswith("endpoint ")) | split(" ") | {(.[1]): .[2]}) | add // {}) as $lastEndpoints

    # Of nodes that share a key or a podCIDR, the one that is already the peer stays, so a copy cannot evict the original.
    | def without_repeats(field; $what):
        map(select(.fault)) + (map(select(.fault | not)) | group_by(field) | map(
          if length == 1 then .[]
          else (map(select($present[.key].allowed == .allowed)) | first.name) as $holder
            | .[] | if .name == $holder then . else .fault = "another node has the same \($what)" end
          end));

      def unlike($self):
        if .fault then .
        elif .offset == $self.offset then .fault = "it has this node's podCIDR"
        elif .key == $ownKey then .fault = "it has this node's key"
        else . end;

      def is_elsewhere($held): .endpoint != null and .endpoint != $held.endpoint;

      # WireGuard learns where a peer behind NAT really is. That is kept while it works, unless the Node itself has moved.
      def needs_endpoint($held):
        is_elsewhere($held)
        and ($held == null or now - $held.handshake > session_seconds or ($lastEndpoints[.key] // .endpoint) != .endpoint);

      def seconds_until_stale: $present[.key] as $held
        | select(is_elsewhere($held) and (needs_endpoint($held) | not)) | $held.handshake + session_seconds - now | floor + 1;

      def own_lines:
        "address \(.own[]?)",
        "fault \(.fault // empty)",
        (.node
          | "node-ip \(first(node_ips("InternalIP")) | format_ip)",
            (select(.key != $ownKey) | "publish key"),
            (select(.uid and .announced != announcement) | "announce \(announcement)"));

      mesh_ranges as $ranges
      | map(if .node then . else as_peer($ranges) end)
      | (map(select(.name == $ENV.NODE_NAME)) | first) as $self
      | map(select(.name != $ENV.NODE_NAME) | unlike($self))
      | without_repeats(.key; "key") | without_repeats(.offset; "podCIDR") | sort_by(.name)
      | map(select(.fault | not)) as $peers
      | ($peers | map({(.key): true}) | add // {}) as $isPeer
      | (if $self == null then "fault there is no such Node" else $self | own_lines end),
        (.[] | select(.fault) | "skip skipping node \(.name): \(.fault)"),
        "remove \($present | keys[] | select($isPeer[.] | not))",
        "review \($peers | map(seconds_until_stale) | min // empty)",
        ($peers[] | $present[.key] as $held | needs_endpoint($held) as $move
          | (select(.endpoint) | "endpoint \(.key) \(.endpoint)"),
            (select($move or [$held.allowed, $held.psk, $held.keepalive] != [.allowed, $wantedPsk, $keepalive])
              | "set \(.key) \(.name) allowed-ips \(.allowed | join(",")) persistent-keepalive \($keepalive)\(if $move then " endpoint \(.endpoint)" else "" end)"))
  pod.sh: |
    # shellcheck shell=bash
    # Signals, logging and API calls, for a script that is process 1 of a pod.

    readonly account=/var/run/secrets/kubernetes.io/serviceaccount

    # As process 1, the shell would ignore the signal. Nothing is torn down: traffic goes on while the pod is replaced.
    trap 'exit 0' TERM INT
    pause() { sleep "$1" & wait $!; }

    log() { printf '%(%FT%T%z)T %s\n' -1 "$*" >&2; }

    declare -A last_said
    # say TOPIC TEXT: logs the lines of the text that were not in what was last said on that topic.
    say() {
      local line
      local -A said=()
      [[ $2 != "${last_said[$1]:-}" ]] || return 0
      while read -r line; do said[.$line]=1; done <<<"${last_said[$1]:-}"
      while read -r line; do
        [[ -z $line || -n ${said[.$line]:-} ]] || log "$line"
      done <<<"$2"
      last_said[$1]=$2
    }

    # api PATH [CURL_OPTION...]. The token is read each time, as it rotates, and stays out of the arguments.
    api() {
      local host=$KUBERNETES_SERVICE_HOST
      [[ $host != *:* ]] || host="[$host]"
      curl --silent --show-error --fail --globoff --compressed --connect-timeout 3 --max-time 20 --cacert "$account/ca.crt" \
        --header @<(printf 'Authorization: Bearer %s\n' "$(<"$account/token")") "${@:2}" "https://$host:$KUBERNETES_SERVICE_PORT$1"
    }
  requests.sh: |
    # shellcheck shell=bash
    # API requests that say why they failed, and the wait before the next try.
    # shellcheck disable=SC2034,SC2154 # common.sh sets run, and callers read refusal

    # Requests that overlap need files of their own.
    answer=$run/answer # the body
    exchange=$run/exchange # with a suffix, the headers and curl's error

    refusal='' # why the last request failed
    http_status=''

    # stream PATH [CURL_OPTION...]: prints the body, whatever the status.
    stream() {
      : >"$exchange.headers"
      # To a client named curl, the server sends indented JSON.
      api "$@" --user-agent cdk8s-netfabric-mesh --no-fail --dump-header "$exchange.headers" 2>"$exchange.error"
    }

    # Leaves out the time taken, so that a lasting fault is logged once.
    curl_error() { sed 's/ after [0-9]* m[a-z]*//' "$exchange.error"; }

    # request PATH [CURL_OPTION...]: succeeds only on a whole answer with the status 200, whose body is then in $answer.
    request() {
      local message
      : >"$answer"
      if ! http_status=$(stream "$@" --output "$answer" --write-out '%{http_code}'); then
        refusal=$(curl_error)
        return 1
      fi
      if [[ $http_status == 200 ]]; then
        refusal='the answer is empty'
        [[ -s $answer ]]
        return
      fi
      message=$(head -c 10000 "$answer" | jq -r '.message // empty | gsub("\\s"; " ")' 2>/dev/null)
      refusal="HTTP $http_status${message:+: $message}"
      return 1
    }

    # retry_delay_ms FAILURES: doubles from a second to SYNC_INTERVAL, and is never less than the server's Retry-After.
    # The random half keeps agents that failed together from returning together.
    retry_delay_ms() {
      local longest=$((1000 << ($1 < 13 ? $1 - 1 : 12))) least asked
      ((longest <= SYNC_INTERVAL * 1000)) || longest=$((SYNC_INTERVAL * 1000))
      least=$((longest / 2))
      asked=$(sed -n 's/^retry-after: *\([0-9]*\).*/\1/Ip' "$exchange.headers" 2>/dev/null)
      if [[ $asked =~ ^[1-9][0-9]{0,3}$ ]] && ((asked * 1000 > least)); then least=$((asked * 1000)); fi
      echo $((least + least * RANDOM / 32768))
    }
  watch-nodes.sh: |
    #!/bin/bash
    # Keeps what the mesh needs of each Node in nodes.json. It lists the Nodes once and then watches their metadata, and
    # prints a line whenever the file changes. A copy on the node brings the peers back even while the API server is down.
    set -uo pipefail
    umask 077
    here=${BASH_SOURCE[0]%/*}
    # shellcheck source=common.sh
    source "$here/common.sh"

    answer=$state/answer # a list can be too large for the pod's memory
    exchange=$run/watch
    readonly metadata_only='Accept: application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1'
    readonly page_size=500
    readonly largest_batch=200
    readonly lists_per_second=20 # of all agents together, after their watches have expired

    version='' # the resourceVersion that nodes.json is up to date with
    failures=0

    pause_ms() { pause "$(($1 / 1000)).$(printf %03d $(($1 % 1000)))"; }

    back_off() { # VERB
      say api "cannot $1 Nodes, so the peers stay as they are: $refusal"
      failures=$((failures + 1))
      pause_ms "$(retry_delay_ms "$failures")"
    }

    refuse() { refusal=$1; return 1; }

    # Replaces nodes.json with nodes.new. The version goes first: after a crash it may be ahead of the copy, never behind.
    keep_nodes() { # VERSION
      echo "$1" >"$state/nodes-version.new" && mv "$state"/nodes-version{.new,} || refuse "cannot write to $HOST_DIRECTORY" || return
      if ! cmp -s "$run/nodes.new" "$state/nodes.json"; then
        cp {"$run","$state"}/nodes.new && mv "$state"/nodes.{new,json} || refuse "cannot write to $HOST_DIRECTORY" || return
      fi
      if cmp -s "$run"/nodes.{new,json}; then rm "$run/nodes.new"; else mv "$run"/nodes.{new,json} && echo changed; fi
      version=$1
    }

    # read_list [CURL_OPTION...]: reads every page into nodes.new, and sets `listed_version`.
    read_list() {
      local query=("$@") next
      : >"$run/pages"
      while :; do
        request /api/v1/nodes --get --max-time 90 "${query[@]}" || return
        { jq -cn --stream -f "$here/list.jq" "$answer" >"$run/page" && jq -ce -f "$here/nodes.jq" "$run/page" >>"$run/pages"; } 2>/dev/null ||
          refuse 'the answer is not a NodeList' || return
        read -r listed_version next < <(jq -r '.metadata | "\(.resourceVersion) \(.continue // "")"' "$run/page")
        [[ -n $next ]] || break
        query=(--data "limit=$page_size" --data-urlencode "continue=$next")
      done
      [[ $listed_version =~ ^[0-9]+$ ]] || refuse 'the list has no resourceVersion' || return
      # This pod runs on a Node, so a list without it is not the cluster's.
      jq -cse 'add | sort_by(.name) | select(any(.name == $ENV.NODE_NAME))' "$run/pages" >"$run/nodes.new" ||
        refuse "the list lacks this node, $NODE_NAME"
    }

    # A consistent read costs the server more than its cache does, but is right even if this server lags or
    # etcd was restored from a backup.
    read_newest_list() { read_list --data "limit=$page_size"; }

    read_list_since() { # VERSION
      if read_list --data "resourceVersion=$1" --data resourceVersionMatch=NotOlderThan; then
        ((listed_version >= $1)) || read_newest_list
      else
        # Other timeouts are a 504 too, and a dearer list would not help them.
        [[ $refusal == *'Too large resource version'* || $http_status == 410 ]] && read_newest_list
      fi
    }

    list_nodes() {
      local kept_version='' listed_version='' status
      read -r kept_version 2>/dev/null <"$state/nodes-version"
      if [[ ! -s $run/nodes.json ]]; then
        read_list_since 0
      elif [[ $kept_version =~ ^[0-9]+$ ]]; then
        read_list_since "$kept_version"
      else
        read_newest_list
      fi && keep_nodes "$listed_version"
      status=$?
      rm -f "$answer" "$run"/page{,s}
      return "$status"
    }

    # Adds a Node, at least as new as an event, to those that were read. If it has gone since, the watch will tell.
    read_node() { # NAME VERSION
      if ! request "/api/v1/nodes/$1?resourceVersion=$2"; then
        [[ $http_status == 404 ]] && jq -ne 'input.reason == "NotFound"' "$answer" &>/dev/null
        return
      fi
      jq -cn 'input | {kind: "\(.kind)List", items: [.]}' "$answer" 2>/dev/null | jq -ce -f "$here/nodes.jq" >>"$run/read" 2>/dev/null ||
        refuse 'the answer is not a Node'
    }

    # The watch is still open, and keeps its own answer and refusal.
    until_done() { # VERB COMMAND...
      local answer=$run/node exchange=$run/node refusal http_status
      until "${@:2}"; do back_off "$1"; done
    }

    merge_changes() { # VERSION
      jq -c -f "$here/merge.jq" --slurpfile changes "$run/changes" --slurpfile read "$run/read" "$run/nodes.json" >"$run/nodes.new" ||
        refuse 'cannot merge a change' || return
      keep_nodes "$1"
    }

    start_batch() { : >"$run/changes" && : >"$run/read"; }

    # Applies the lines of events.jq. Changes that arrive together are merged together.
    follow_events() {
      local kind event_version name change batched=0
      start_batch
      while read -r kind event_version name change; do
        if [[ $kind == error ]]; then
          http_status=$event_version refusal="HTTP $event_version: $name${change:+ $change}"
          continue
        fi
        if [[ $kind == read ]]; then
          until_done read read_node "$name" "$event_version"
        fi
        if [[ $kind != version ]]; then
          echo "$change" >>"$run/changes"
          batched=$((batched + 1))
        fi
        last_version=$event_version
        if ((batched > 0)) && { ((batched >= largest_batch)) || ! read -rt 0; }; then
          until_done keep merge_changes "$last_version"
          start_batch
          batched=0
        fi
        failures=0
        say api 'the API server answers'
      done
      ((batched == 0)) || until_done keep merge_changes "$last_version"
    }

    # Follows one watch to its end, and fails if that came early. Without bookmarks, a quiet watch could not be resumed.
    watch_nodes() {
      local seconds=$((300 + RANDOM % 300)) started=$SECONDS last_version=$version
      local parameters="watch=1&allowWatchBookmarks=true&resourceVersion=$version&timeoutSeconds=$seconds"
      http_status='' refusal=''
      follow_events < <(
        stream "/api/v1/nodes?$parameters" --header "$metadata_only" --no-buffer --keepalive-time 10 --max-time $((seconds + 30)) |
          jq -rn --unbuffered -L "$here" -f "$here/events.jq" --slurpfile kept "$run/nodes.json" 2>/dev/null
      )
      version=$last_version
      [[ -n $refusal ]] || refusal=$(curl_error)
      [[ -z $refusal ]] || return 1
      ((SECONDS - started >= 30)) || refuse 'the watch ended early' || return
      failures=0
      say api 'the API server answers'
    }

    # A restart of the API server expires the watches of all agents at once.
    spread_lists() {
      local nodes
      nodes=$(jq length "$run/nodes.json")
      pause_ms $((nodes * 1000 * RANDOM / 32768 / lists_per_second))
    }

    watch_until_expired() {
      while :; do
        watch_nodes || back_off watch
        [[ $http_status != 410 ]] || return 0
      done
    }

    if [[ -s $state/nodes.json ]]; then cp "$state/nodes.json" "$run/nodes.new" && mv "$run"/nodes.{new,json} && echo changed; fi
    while :; do
      until list_nodes; do back_off list; done
      say api 'the API server answers'
      watch_until_expired
      spread_lists
    done
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app.kubernetes.io/instance: mesh
    app.kubernetes.io/name: wireguard-mesh
  name: mesh
  namespace: wireguard-mesh
spec:
  selector:
    matchLabels:
      app.kubernetes.io/instance: mesh
      app.kubernetes.io/name: wireguard-mesh
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 2bafeb323d7d7aa71a13cddd06641814739932e67ebc13953cfa718c109583e2
      labels:
        app.kubernetes.io/instance: mesh
        app.kubernetes.io/name: wireguard-mesh
    spec:
      containers:
        - command:
            - bash
            - /etc/mesh/agent.sh
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: INTERFACE
              value: wg0
            - name: PORT
              value: "51820"
            - name: MTU
              value: "1370"
            - name: MESH_CIDRS
              value: 10.250.0.0/23
            - name: POD_CIDRS
              value: 10.245.0.0/16
            - name: NODE_MASK
              value: "24"
            - name: KEY_ANNOTATION
              value: cdk8s-netfabric/wg0-public-key
            - name: ENDPOINT_ANNOTATION
              value: cdk8s-netfabric/wg0-endpoint
            - name: ADDRESSES_ANNOTATION
              value: cdk8s-netfabric/wg0-addresses
            - name: ENDPOINT_TYPE
              value: InternalIP
            - name: KEEPALIVE
              value: "0"
            - name: SYNC_INTERVAL
              value: "10"
            - name: USERSPACE
              value: "false"
            - name: HOST_DIRECTORY
              value: /var/lib/cdk8s-netfabric/wireguard/wg0
            - name: TMPDIR
              value: /run/mesh
            - name: GUARD_RANGES
              value: 10.250.0.0/23
            - name: GUARD_TABLE
              value: netfabric-mesh-wg0
            - name: GUARD_RULES
              value: /etc/mesh/guards.nft
          image: ghcr.io/linuxserver/wireguard:1.0.20250521-r1-ls110
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - sh
                - -c
                - find /run/mesh/heartbeat -mmin -2 | grep -q .
            initialDelaySeconds: 30
            periodSeconds: 30
            timeoutSeconds: 5
          name: agent
          readinessProbe:
            exec:
              command:
                - test
                - -e
                - /run/mesh/ready
            periodSeconds: 3
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 20m
              memory: 32Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              add:
                - NET_ADMIN
              drop:
                - ALL
            readOnlyRootFilesystem: true
            runAsUser: 0
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /etc/mesh
              name: scripts
              readOnly: true
            - mountPath: /var/lib/mesh
              name: state
            - mountPath: /run/mesh
              name: run
      dnsPolicy: Default
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: mesh
      terminationGracePeriodSeconds: 5
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: mesh
          name: scripts
        - hostPath:
            path: /var/lib/cdk8s-netfabric/wireguard/wg0
            type: DirectoryOrCreate
          name: state
        - emptyDir:
            medium: Memory
          name: run
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 1
    type: RollingUpdate
---
apiVersion: v1
kind: Namespace
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  labels:
    pod-security.kubernetes.io/enforce: privileged
  name: kube-flannel
---
apiVersion: v1
kind: ServiceAccount
metadata:
  annotations:
    cdk8s-netfabric/facts: '{"kubernetesVersion":"1.34","podCidrs":["10.245.0.0/16"],"serviceCidrs":["10.112.0.0/12"]}'
  name: flannel
  namespace: kube-flannel
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: flannel-own-node
spec:
  failurePolicy: Fail
  matchConditions:
    - expression: request.userInfo.username == 'system:serviceaccount:kube-flannel:flannel'
      name: account
  matchConstraints:
    resourceRules:
      - apiGroups:
          - ""
        apiVersions:
          - v1
        operations:
          - UPDATE
        resources:
          - nodes
          - nodes/status
  validations:
    - expression: request.userInfo.extra[?'authentication.kubernetes.io/node-name'][?0].orValue('') == object.metadata.name
      message: this account may change only the Node that its pod runs on
    - expression: variables.now[?'cdk8s-netfabric/wg0-public-key'] == variables.was[?'cdk8s-netfabric/wg0-public-key']
      message: this account may not change the annotation cdk8s-netfabric/wg0-public-key
    - expression: variables.now[?'cdk8s-netfabric/wg0-endpoint'] == variables.was[?'cdk8s-netfabric/wg0-endpoint']
      message: this account may not change the annotation cdk8s-netfabric/wg0-endpoint
    - expression: variables.now[?'cdk8s-netfabric/wg0-addresses'] == variables.was[?'cdk8s-netfabric/wg0-addresses']
      message: this account may not change the annotation cdk8s-netfabric/wg0-addresses
  variables:
    - expression: object.metadata.?annotations.orValue({})
      name: now
    - expression: oldObject.metadata.?annotations.orValue({})
      name: was
---
apiVersion: admissionregistration.k8s.io/v1
kind: ValidatingAdmissionPolicyBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: flannel-own-node
spec:
  policyName: flannel-own-node
  validationActions:
    - Deny
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: flannel
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
      - list
      - watch
  - apiGroups:
      - ""
    resources:
      - nodes/status
    verbs:
      - patch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: flannel
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: flannel
subjects:
  - kind: ServiceAccount
    name: flannel
    namespace: kube-flannel
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app: flannel
    k8s-app: flannel
    tier: node
  name: kube-flannel-cfg
  namespace: kube-flannel
data:
  cni-conf.json: |
    {
      "name": "cbr0",
      "cniVersion": "0.3.1",
      "plugins": [
        {
          "type": "flannel",
          "delegate": {
            "hairpinMode": true,
            "isDefaultGateway": true
          }
        },
        {
          "type": "portmap",
          "snat": true,
          "capabilities": {
            "portMappings": true
          }
        }
      ]
    }
  guards.nft: |
    add table inet netfabric-pods
    delete table inet netfabric-pods
    table inet netfabric-pods {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.250.0.0/23 oifname != "lo" oifname != "wg0" counter drop
        ip daddr 10.245.0.0/16 oifname != "lo" oifname != "wg0" oifname != "flannel.1" oifname != "cni0" counter drop
        ip saddr 10.245.0.0/16 return
        udp dport 8472 oifname != "wg0" counter drop
      }
      chain input {
        type filter hook input priority 0; policy accept;
        udp dport 8472 iifname != "wg0" counter drop
      }
    }
  guards.sh: |
    # shellcheck shell=sh
    # The guards, for other scripts to source. They outlive the pod on purpose: only an explicit removal ends them.
    #   GUARD_RANGES     ranges that must never follow the default route
    #   GUARD_TABLE      the nftables table that the file GUARD_RULES defines, if there is one
    #   GUARD_INTERFACE  the interface that GUARD_MESH_RANGES are behind, where the hosts route them

    # Any real route wins over this metric. The protocol number only marks the routes as ours.
    guard_route='metric 4096 proto 211'
    guard_rules_in_force=

    ip_for() {
      case $1 in
        *:*) shift && ip -6 "$@" ;;
        *) shift && ip -4 "$@" ;;
      esac
    }

    # A guard narrower than the hosts' own route would win over it, and cut the node off.
    would_shadow_route() {
      [ -z "$(ip_for "$1" route show root "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ] &&
        [ -n "$(ip_for "$1" route show match "$1" dev "$GUARD_INTERFACE" 2>/dev/null)" ]
    }

    check_mesh_ranges() {
      for range in ${GUARD_MESH_RANGES:-}; do
        if would_shadow_route "$range"; then
          echo "$GUARD_INTERFACE routes a wider range than $range; give the mesh that whole range as its cidr" >&2
          remove_guard_route "$range" # from before the interface was there
          return 1
        fi
      done
    }

    # Puts the guards in force, or back in force. Safe to repeat.
    apply_guards() {
      check_mesh_ranges || return 1
      for range in $GUARD_RANGES; do
        # shellcheck disable=SC2086 # several words
        ip_for "$range" route replace unreachable "$range" $guard_route || return 1
      done
      [ -n "${GUARD_TABLE:-}" ] || return 0
      # Each load makes every other user of nftables on the node read its rules again, so load only what is amiss.
      if [ -z "$guard_rules_in_force" ] || [ "$(nft -s list table inet "$GUARD_TABLE" 2>/dev/null)" != "$guard_rules_in_force" ]; then
        nft -f "$GUARD_RULES" || return 1
        guard_rules_in_force=$(nft -s list table inet "$GUARD_TABLE")
      fi
    }

    remove_guard_table() {
      nft "add table inet $1; delete table inet $1"
    }

    remove_guard_route() {
      # shellcheck disable=SC2086 # several words
      ip_for "$1" route flush exact "$1" type unreachable $guard_route
    }

    # What a pod network's guards left, whatever its ranges were.
    remove_pod_guards() {
      for family in -4 -6; do
        # shellcheck disable=SC2086 # several words
        ip "$family" route flush type unreachable $guard_route || return 1
      done
      remove_guard_table netfabric-pods
    }
  init-guards.sh: |
    #!/bin/sh
    # Before the CNI file lets a pod start: puts this install's guards in force, and then lifts those of an earlier one.
    # run-flanneld.sh describes the variables. A mesh's guards are lifted only on request, by REMOVE_GUARDS.
    set -u
    here=${0%/*}
    # shellcheck source=lift-guards.sh
    . "$here/lift-guards.sh"

    # shellcheck source=../wireguard/guards.sh
    with_guards() (. "$here/guards.sh" && "$@")

    guard_tunnel() {
      # shellcheck source=interface.sh
      . "$here/interface.sh"
      # shellcheck source=tunnel-guards.sh
      . "$here/tunnel-guards.sh"
      [ -n "${REMOVE_GUARDS:-}" ] || recall_tunnel
      [ -n "$tunnel" ] || rm -f "$TUNNEL_RECORD"
      choose_guarded_interface
    }

    [ -z "${GUARD_RANGES:-}" ] || with_guards apply_guards || exit 1
    if [ -n "${TUNNEL_POD_RANGES:-}" ]; then with_guards guard_tunnel || exit 1; else lift_tunnel_guards; fi
    [ -z "${REMOVE_GUARDS:-}" ] || with_guards remove_pod_guards || exit 1
    [ -n "${POLICY_POD_RANGES:-}" ] || lift_policy_guard
  interface.sh: |
    # shellcheck shell=sh
    # Finds the interface that flanneld will pick, the way flanneld does. At most one of the first three is set.
    #   IFACE            its name
    #   IFACE_REGEX      a POSIX extended expression, tried on addresses and then on names
    #   IFACE_CAN_REACH  an address that it routes to
    #   IFACE_FAMILIES   the pods' IP families: "4", "6" or "4 6"

    # shellcheck disable=SC2034 # for the scripts that source this one
    interface_choice=${IFACE:-}${IFACE_REGEX:-}${IFACE_CAN_REACH:-}

    # With two families, an address of each must match.
    interface_with_matching_address() {
      ip -o address show -deprecated | awk '
        BEGIN { family_count = split(ENVIRON["IFACE_FAMILIES"], families) }
        / scope host / { next }
        { name = $2; family = ($3 == "inet") ? "4" : "6"; address = $4; sub("/.*", "", address) }
        !index(ENVIRON["IFACE_FAMILIES"], family) || address !~ ENVIRON["IFACE_REGEX"] || seen[name, family]++ { next }
        ++matches[name] == family_count { print name; exit }' | grep .
    }

    interface_with_matching_name() {
      ip -o link show | sed 's/^[0-9]*: \([^:@]*\).*/\1/' | grep -E -m 1 -e "$IFACE_REGEX"
    }

    interface_that_reaches() {
      # One node may have the address itself, and the kernel routes that to lo.
      ip -o address show to "$1" | awk '{ print $2; exit }' | grep . ||
        ip -o route get "$1" 2>/dev/null | sed -n 's/.* dev \([^ ]*\).*/\1/p'
    }

    # Prints the name, or nothing while there is no such interface.
    find_interface() {
      if [ -n "${IFACE:-}" ]; then
        [ ! -e "/sys/class/net/$IFACE" ] || echo "$IFACE"
      elif [ -n "${IFACE_REGEX:-}" ]; then
        interface_with_matching_address || interface_with_matching_name
      else
        interface_that_reaches "$IFACE_CAN_REACH"
      fi
    }

    interface_is_usable() {
      [ -n "$1" ] || return 1
      for family in $IFACE_FAMILIES; do
        ip "-$family" -o address show dev "$1" up -tentative 2>/dev/null | grep -qv ' fe80:' || return 1
      done
    }

    # A tunnel has no link layer (WireGuard, tun, xfrm), has IP or PPP as one, or is Ethernet of one of a few kinds.
    # A VXLAN device of the host's is left out: it may share Flannel's UDP port, which the guards would then close to it.
    is_tunnel() {
      [ -n "$1" ] && ip -details link show dev "$1" 2>/dev/null |
        grep -Eq '^ +(link/(none|ipip|tunnel6|sit|gre|gre6|ppp)|tun|macsec|gretap|ip6gretap|geneve)( |$)'
    }
  lift-guards.sh: |
    # shellcheck shell=sh
    # Lifts the guards that a pod puts in force by itself. A node with no nftables has none, so nothing here can fail.

    # The metric is above any that a VPN gives its own routes. The protocol number tells these from a mesh's guards.
    tunnel_guard_route='metric 100000 proto 212'

    lift_tunnel_guards() {
      nft delete table inet netfabric-tunnel
      for family in -4 -6; do
        # shellcheck disable=SC2086 # several words
        ip "$family" route flush type unreachable $tunnel_guard_route
      done
      return 0
    } 2>/dev/null

    lift_policy_guard() {
      nft delete table inet netfabric-policy
      return 0
    } 2>/dev/null
  net-conf.json: |
    {
      "Network": "10.245.0.0/16",
      "EnableNFTables": false,
      "Backend": {
        "Type": "vxlan",
        "VNI": 1,
        "Port": 8472,
        "MTU": 1370
      }
    }
  run-flanneld.sh: |
    #!/bin/sh
    # Runs the flanneld command in the arguments, with what flanneld lacks. Each part is off unless its variable is set.
    #   GUARD_RANGES       the guards (guards.sh) are in force before it starts, and are kept so
    #   TUNNEL_POD_RANGES  the same, if its interface turns out to be a tunnel (tunnel-guards.sh)
    #   POLICY_POD_RANGES  the same for the guard of NetworkPolicy (policy-guard.sh)
    #   IFACE_FAMILIES     it starts once its interface (interface.sh) has an address of each, and again if that is re-created
    #   MASQUERADE_TABLE   it starts again if this nftables table of its own is flushed
    #   PSK_FILE           the key in that file takes the place of @PSK@ in a copy of net-conf.json
    set -u
    here=${0%/*}
    run=/run/flanneld
    flanneld='' interface='' index='' tunnel=''
    ticks=0

    log() { echo "run-flanneld: $*" >&2; }
    die() { log "$*"; exit 1; }

    trap '[ -z "$flanneld" ] || { kill "$flanneld"; wait "$flanneld"; }; exit 0' TERM INT

    # shellcheck source=../wireguard/guards.sh
    [ -z "${GUARD_RANGES:-}${TUNNEL_POD_RANGES:-}" ] || . "$here/guards.sh"
    # shellcheck source=interface.sh
    [ -z "${IFACE_FAMILIES:-}" ] || . "$here/interface.sh"
    # shellcheck source=policy-guard.sh
    [ -z "${POLICY_POD_RANGES:-}" ] || . "$here/policy-guard.sh"
    if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
      # shellcheck source=lift-guards.sh
      . "$here/lift-guards.sh"
      # shellcheck source=tunnel-guards.sh
      . "$here/tunnel-guards.sh"
      recall_tunnel
    fi

    keep_guards() {
      if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
        keep_tunnel_guards
      elif [ -n "${GUARD_RANGES:-}" ]; then
        apply_guards
      fi || die 'cannot keep the guards in force, so flanneld does not run; the kernel and the image need nftables'
    }

    keep_policy_closed() {
      [ -z "${POLICY_POD_RANGES:-}" ] || keep_policy_guard ||
        die "cannot keep NetworkPolicy's guard in force, so flanneld does not run; the kernel needs the module nft_queue"
    }

    tick() {
      sleep 1 &
      wait $!
      ticks=$((ticks + 1))
      keep_policy_closed
      [ $((ticks % 5)) -ne 0 ] || keep_guards
    }

    # Only builtins touch the key, so it shows in no process's arguments.
    fill_in_psk() {
      psk=$(tr -d ' \t\r\n' <"$PSK_FILE")
      printf '%s\n' "$psk" | grep -Eqx '[A-Za-z0-9+/]{43}=' || die 'the pre-shared key is not 32 bytes in base64; make one with "wg genpsk"'
      conf=$(cat "$here/net-conf.json")
      (umask 077 && printf '%s\n' "${conf%%@PSK@*}$psk${conf#*@PSK@}" >"$run/net-conf.json")
    }

    read_index() {
      index=
      [ -z "$interface" ] || { read -r index <"/sys/class/net/$interface/ifindex"; } 2>/dev/null
    }

    interface_is_ready() {
      [ -n "${IFACE_FAMILIES:-}" ] || return 0
      if [ -n "${TUNNEL_POD_RANGES:-}" ]; then
        choose_guarded_interface || die 'cannot put the guards in force, so flanneld does not start'
      else
        interface=$(find_interface)
      fi
      read_index && interface_is_usable "$interface"
    }

    await_interface() {
      interface_is_ready && return
      log "waiting for ${tunnel:-${IFACE:-the interface for $interface_choice}} to be up with an address"
      [ -z "$tunnel" ] || log "if $tunnel is gone for good, choose another interface or set removeGuards"
      until interface_is_ready; do tick; done
    }

    # flanneld writes its nftables rules once, when it starts.
    masquerading_was_flushed() {
      [ -n "${MASQUERADE_TABLE:-}" ] || return 1
      if nft "list chain $MASQUERADE_TABLE postrtg" 2>/dev/null | grep -qw masquerade; then
        has_masqueraded=true
        return 1
      fi
      $has_masqueraded
    }

    # Logs the reason, if there is one.
    needs_restart() {
      if ! read_index || [ "$index" != "$bound" ]; then
        # Its device and routes were bound to the old index, and it does not rebuild them.
        log "$interface is gone or was re-created, so flanneld starts again"
      elif [ -n "$tunnel" ] && [ "$tunnel" != "$interface" ]; then
        log "the tunnel $tunnel takes the place of $interface, so flanneld starts again"
      elif masquerading_was_flushed; then
        log "its nftables rules were flushed, so flanneld starts again"
      else
        return 1
      fi
    }

    keep_guards
    keep_policy_closed
    [ -z "${PSK_FILE:-}" ] || fill_in_psk || exit 1

    while :; do
      await_interface
      bound=$index has_masqueraded=false
      echo "$bound" >"$run/ifindex"
      "$@" &
      flanneld=$!
      until needs_restart; do
        kill -0 "$flanneld" 2>/dev/null || { wait "$flanneld"; exit; }
        tick
      done
      # Restarting it here, and not by ending the container, spares the node kubelet's back-off of up to five minutes.
      kill -KILL "$flanneld" 2>/dev/null
      wait "$flanneld"
      flanneld=
    done
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app: flannel
    k8s-app: flannel
    tier: node
  name: kube-flannel-ds
  namespace: kube-flannel
spec:
  selector:
    matchLabels:
      app: flannel
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 14444d35e0f2ed3007253a947d19ac908cff83d11e89a517ec8fff89cad3647a
      labels:
        app: flannel
        k8s-app: flannel
        tier: node
    spec:
      containers:
        - args:
            - --ip-masq
            - --kube-subnet-mgr
            - --healthz-port=8081
            - --iface=wg0
          command:
            - sh
            - /etc/kube-flannel/run-flanneld.sh
            - /opt/bin/flanneld
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: EVENT_QUEUE_DEPTH
              value: "5000"
            - name: CONT_WHEN_CACHE_NOT_READY
              value: "false"
            - name: IFACE
              value: wg0
            - name: IFACE_FAMILIES
              value: "4"
            - name: GUARD_RANGES
              value: 10.250.0.0/23 10.245.0.0/16
            - name: GUARD_TABLE
              value: netfabric-pods
            - name: GUARD_RULES
              value: /etc/kube-flannel/guards.nft
          image: ghcr.io/flannel-io/flannel:v0.28.9
          imagePullPolicy: IfNotPresent
          livenessProbe:
            exec:
              command:
                - grep
                - -qxFf
                - /run/flanneld/ifindex
                - /sys/class/net/wg0/ifindex
            periodSeconds: 15
            timeoutSeconds: 5
          name: kube-flannel
          ports:
            - containerPort: 8081
              name: healthz
              protocol: TCP
          readinessProbe:
            httpGet:
              path: /readyz
              port: 8081
            periodSeconds: 5
          resources:
            requests:
              cpu: 100m
              memory: 50Mi
          securityContext:
            capabilities:
              add:
                - NET_ADMIN
                - NET_RAW
            privileged: false
            seLinuxOptions:
              type: spc_t
          startupProbe:
            failureThreshold: 450
            httpGet:
              path: /healthz
              port: 8081
            periodSeconds: 2
          volumeMounts:
            - mountPath: /run/flannel
              name: run
            - mountPath: /etc/kube-flannel/
              name: flannel-cfg
            - mountPath: /run/xtables.lock
              name: xtables-lock
            - mountPath: /run/flanneld
              name: flanneld-scratch
      hostNetwork: true
      initContainers:
        - command:
            - sh
            - /etc/kube-flannel/init-guards.sh
          env:
            - name: IFACE
              value: wg0
            - name: IFACE_FAMILIES
              value: "4"
            - name: GUARD_RANGES
              value: 10.250.0.0/23 10.245.0.0/16
            - name: GUARD_TABLE
              value: netfabric-pods
            - name: GUARD_RULES
              value: /etc/kube-flannel/guards.nft
          image: ghcr.io/flannel-io/flannel:v0.28.9
          imagePullPolicy: IfNotPresent
          name: apply-guards
          securityContext:
            capabilities:
              add:
                - NET_ADMIN
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /etc/kube-flannel/
              name: flannel-cfg
            - mountPath: /run/flanneld
              name: flanneld-scratch
        - args:
            - -f
            - /flannel
            - /opt/cni/bin/flannel
          command:
            - cp
          image: ghcr.io/flannel-io/flannel-cni-plugin:v1.9.1-flannel3
          imagePullPolicy: IfNotPresent
          name: install-cni-plugin
          securityContext:
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /opt/cni/bin
              name: cni-plugin
        - args:
            - /etc/kube-flannel/cni-conf.json
            - /etc/cni/net.d/10-flannel.conflist
          command:
            - /opt/bin/install-conf
          image: ghcr.io/flannel-io/flannel:v0.28.9
          imagePullPolicy: IfNotPresent
          name: install-cni
          securityContext:
            seLinuxOptions:
              type: spc_t
          volumeMounts:
            - mountPath: /etc/cni/net.d
              name: cni
            - mountPath: /etc/kube-flannel/
              name: flannel-cfg
      nodeSelector:
        kubernetes.io/os: linux
      priorityClassName: system-node-critical
      serviceAccountName: flannel
      tolerations:
        - effect: NoSchedule
          operator: Exists
        - effect: NoExecute
          operator: Exists
      volumes:
        - hostPath:
            path: /opt/cni/bin
          name: cni-plugin
        - hostPath:
            path: /etc/cni/net.d
          name: cni
        - hostPath:
            path: /run/flannel
          name: run
        - configMap:
            name: kube-flannel-cfg
          name: flannel-cfg
        - hostPath:
            path: /run/xtables.lock
            type: FileOrCreate
          name: xtables-lock
        - emptyDir:
            medium: Memory
          name: flanneld-scratch
