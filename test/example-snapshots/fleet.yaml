--- # frankfurt/network.k8s.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    example.com/cluster: frankfurt
  name: calico-node
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
  name: calico-kube-controllers
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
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
    cdk8s-netfabric/facts: '{"podCidrs":["10.128.0.0/16"],"serviceCidrs":["10.96.0.0/12"]}'
  labels:
    example.com/cluster: frankfurt
  name: calico-cni-plugin
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
  name: default-ipv4-ippool
spec:
  allowedUses:
    - Workload
    - Tunnel
  assignmentMode: Automatic
  blockSize: 26
  cidr: 10.128.0.0/16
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
  labels:
    example.com/cluster: frankfurt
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
          "mtu": 8941,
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
  veth_mtu: "8941"
  wireguard_guard: |
    add table inet netfabric-calico
    delete table inet netfabric-calico
    table inet netfabric-calico {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.128.0.0/16 oifname != "lo" oifname != "cali*" oifname != "wireguard.cali" counter drop
      }
      chain prerouting {
        type filter hook prerouting priority -310; policy accept;
        ip saddr 10.128.0.0/16 ip daddr 10.128.0.0/16 iifname != "lo" iifname != "cali*" iifname != "wireguard.cali" counter drop
      }
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    example.com/cluster: frankfurt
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
        cdk8s-netfabric/config-hash: e4c304ed9da904599843faef64eddcd3248ea209ff8846afb894968bb623c07b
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
    example.com/cluster: frankfurt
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
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
  name: calico-wireguard-guard
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    example.com/cluster: frankfurt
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
  labels:
    example.com/cluster: frankfurt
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
    example.com/cluster: frankfurt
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
        ip daddr 10.128.0.0/16 oifname != "lo" oifname != "cali*" oifname != "wireguard.cali" counter drop
      }
      chain prerouting {
        type filter hook prerouting priority -310; policy accept;
        ip saddr 10.128.0.0/16 ip daddr 10.128.0.0/16 iifname != "lo" iifname != "cali*" iifname != "wireguard.cali" counter drop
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
    example.com/cluster: frankfurt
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
        cdk8s-netfabric/config-hash: 5a163ea5cdf3b739ebeb2edb39a69decbbc3aab1b796c1136fd88001bc603bfd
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
--- # oregon/network.k8s.yaml
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    example.com/cluster: oregon
  name: calico-node
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
  name: calico-kube-controllers
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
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
    cdk8s-netfabric/facts: '{"podCidrs":["10.129.0.0/16"],"serviceCidrs":["10.96.0.0/12"]}'
  labels:
    example.com/cluster: oregon
  name: calico-cni-plugin
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
  name: default-ipv4-ippool
spec:
  allowedUses:
    - Workload
    - Tunnel
  assignmentMode: Automatic
  blockSize: 26
  cidr: 10.129.0.0/16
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
  labels:
    example.com/cluster: oregon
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
          "mtu": 1400,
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
  veth_mtu: "1400"
  wireguard_guard: |
    add table inet netfabric-calico
    delete table inet netfabric-calico
    table inet netfabric-calico {
      chain postrouting {
        type filter hook postrouting priority 0; policy accept;
        ip daddr 10.129.0.0/16 oifname != "lo" oifname != "cali*" oifname != "wireguard.cali" counter drop
      }
      chain prerouting {
        type filter hook prerouting priority -310; policy accept;
        ip saddr 10.129.0.0/16 ip daddr 10.129.0.0/16 iifname != "lo" iifname != "cali*" iifname != "wireguard.cali" counter drop
      }
    }
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    example.com/cluster: oregon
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
        cdk8s-netfabric/config-hash: d13920c1c90115332177033406f6532875ec158634ae11bfe10ea57474217d94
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
    example.com/cluster: oregon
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
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
  name: calico-wireguard-guard
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    example.com/cluster: oregon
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
  labels:
    example.com/cluster: oregon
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
    example.com/cluster: oregon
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
        ip daddr 10.129.0.0/16 oifname != "lo" oifname != "cali*" oifname != "wireguard.cali" counter drop
      }
      chain prerouting {
        type filter hook prerouting priority -310; policy accept;
        ip saddr 10.129.0.0/16 ip daddr 10.129.0.0/16 iifname != "lo" iifname != "cali*" iifname != "wireguard.cali" counter drop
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
    example.com/cluster: oregon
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
        cdk8s-netfabric/config-hash: d1d9b411037ada72274aaed5ea83e096bf1f58b336d1f51c1878526b3e15c37d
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
