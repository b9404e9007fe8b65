--- # network.k8s.yaml
apiVersion: v1
kind: Namespace
metadata:
  labels:
    example.com/team: platform
  name: platform
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    example.com/team: platform
  name: calico-node
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
  name: calico-kube-controllers
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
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
  labels:
    example.com/team: platform
  name: calico-cni-plugin
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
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
apiVersion: crd.projectcalico.org/v1
kind: Tier
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  labels:
    example.com/team: platform
  name: security
spec:
  defaultAction: Pass
  order: 100
---
apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  labels:
    example.com/team: platform
  name: no-mail
spec:
  egress:
    - action: Deny
      destination:
        ports:
          - 25
      protocol: TCP
    - action: Pass
  selector: role == 'web'
  tier: security
  types:
    - Egress
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    example.com/team: platform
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
          "mtu": 1440,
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
  veth_mtu: "1440"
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
    example.com/team: platform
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
        cdk8s-netfabric/config-hash: d074c95ba2b63c54e2a2a21935f085495a754a788422032385514669f1144fd0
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
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
  name: calico-wireguard-guard
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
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
    example.com/team: platform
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
apiVersion: crd.projectcalico.org/v1
kind: NetworkSet
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  labels:
    cdk8s-netfabric/network-set: office
  name: office
  namespace: platform
spec:
  nets:
    - 198.51.100.0/24
---
apiVersion: crd.projectcalico.org/v1
kind: NetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  labels:
    example.com/team: platform
  name: dashboard
  namespace: platform
spec:
  ingress:
    - action: Allow
      destination:
        ports:
          - 3000
      protocol: TCP
      source:
        namespaceSelector: projectcalico.org/name == 'platform'
        selector: cdk8s-netfabric/network-set == 'office'
  selector: app == 'dashboard'
  tier: default
  types:
    - Ingress
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    example.com/team: platform
  name: check-agent
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    example.com/team: platform
  name: check-agent
  namespace: kube-system
rules:
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
  - apiGroups:
      - ""
    resourceNames:
      - check-pod
    resources:
      - services
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    example.com/team: platform
  name: check-agent
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: check-agent
subjects:
  - kind: ServiceAccount
    name: check-agent
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/team: platform
  name: netfabric-check-agent
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRoleBinding
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/team: platform
  name: netfabric-check-agent
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netfabric-check-agent
subjects:
  - kind: ServiceAccount
    name: check-agent
    namespace: kube-system
---
apiVersion: v1
kind: ServiceAccount
metadata:
  labels:
    example.com/team: platform
  name: check-job
  namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  labels:
    example.com/team: platform
  name: check-job
  namespace: kube-system
rules:
  - apiGroups:
      - discovery.k8s.io
    resources:
      - endpointslices
    verbs:
      - get
      - list
  - apiGroups:
      - ""
    resourceNames:
      - check-pod
    resources:
      - services
    verbs:
      - get
  - apiGroups:
      - ""
    resources:
      - pods
    verbs:
      - list
  - apiGroups:
      - apps
    resourceNames:
      - check-pod
      - check-host
    resources:
      - daemonsets
    verbs:
      - get
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  labels:
    example.com/team: platform
  name: check-job
  namespace: kube-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: check-job
subjects:
  - kind: ServiceAccount
    name: check-job
    namespace: kube-system
---
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  labels:
    example.com/team: platform
  name: netfabric-check-job
rules:
  - apiGroups:
      - ""
    resources:
      - nodes
    verbs:
      - list
  - apiGroups:
      - apps
    resourceNames:
      - calico-node
      - calico-wireguard-guard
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
    example.com/team: platform
  name: netfabric-check-job
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: ClusterRole
  name: netfabric-check-job
subjects:
  - kind: ServiceAccount
    name: check-job
    namespace: kube-system
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
    example.com/team: platform
  name: check
  namespace: kube-system
data:
  agent-main.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    const agent_1 = require("./agent");
    const back_off_1 = require("./back-off");
    const directory_1 = require("./directory");
    const kube_api_1 = require("./kube-api");
    const machine_1 = require("./machine");
    const protocol_1 = require("./protocol");
    const settings = JSON.parse((0, protocol_1.requiredEnv)('SETTINGS'));
    const api = (0, back_off_1.withBackOff)((0, kube_api_1.inClusterApi)(settings.probeTimeoutMs), () => settings.probeTimeoutMs);
    process.on('SIGTERM', () => process.exit(0));
    new agent_1.Agent({
        node: (0, protocol_1.requiredEnv)('NODE_NAME'),
        network: (0, protocol_1.requiredEnv)('NETWORK'),
        addresses: (0, protocol_1.requiredEnv)('POD_IPS').split(','),
        settings,
        api,
        directory: new directory_1.Directory(api, settings),
        machine: (0, machine_1.linuxMachine)(settings.probeTimeoutMs),
    }, console.log)
        .listen()
        .catch((error) => {
        console.error(`cannot listen: ${(0, protocol_1.messageOf)(error)}; if another program has the port, set NetworkCheck's port`);
        process.exit(1);
    });
  agent.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.Agent = void 0;
    const client_1 = require("./client");
    const datagrams_1 = require("./datagrams");
    const metrics_1 = require("./metrics");
    const protocol_1 = require("./protocol");
    const round_1 = require("./round");
    const schedule_1 = require("./schedule");
    const server_1 = require("./server");
    const table_1 = require("./table");
    const MAX_WAITING = 16;
    const NO_ROUND = { status: 503, body: 'no round has finished yet\n' };
    const json = (value) => ({
        status: 200,
        body: `${JSON.stringify(value)}\n`,
        type: 'application/json',
    });
    class Agent {
        context;
        log;
        schedule;
        listeners = [];
        waiting = 0;
        logged;
        constructor(context, log) {
            this.context = context;
            this.log = log;
            this.schedule = new schedule_1.Schedule(async () => this.logChanges(await (0, round_1.runRound)(context)), context.settings.intervalMs);
        }
        async listen() {
            const { addresses, network, settings } = this.context;
            for (const address of addresses) {
                this.listeners.push(await (0, server_1.serve)(address, settings.port, 2 * (0, protocol_1.freshRoundWaitMs)(settings), (url, source) => this.route(url, source)));
                if (network === 'pod')
                    this.listeners.push(await (0, datagrams_1.serveReceipts)(address, settings.port));
            }
        }
        close() {
            this.schedule.stop();
            for (const listener of this.listeners.splice(0))
                listener.close();
        }
        async route({ pathname, searchParams }, source) {
            const { node, network } = this.context;
            switch (pathname) {
                case '/healthz':
                    return { status: 200, body: 'ok\n' };
                case '/echo':
                    return json({ node, network, source });
                case '/metrics': {
                    const { latest } = this.schedule;
                    return latest
                        ? { status: 200, body: (0, metrics_1.formatMetrics)(this.report(latest)), type: 'text/plain; version=0.0.4' }
                        : NO_ROUND;
                }
                case '/results':
                    return this.results(searchParams);
                default:
                    return { status: 404, body: 'try /results or /metrics\n' };
            }
        }
        async results(query) {
            const maxAge = query.get('maxAgeMs');
            if (maxAge !== null && !/^\d{1,9}$/.test(maxAge))
                return { status: 400, body: 'maxAgeMs is not a whole number\n' };
            if (maxAge === null && !query.has('node'))
                return this.answerWith(this.schedule.latest);
            if (this.waiting >= MAX_WAITING)
                return { status: 429, body: 'too many requests are waiting\n' };
            this.waiting++;
            try {
                if (query.has('node'))
                    return await this.relay(query.get('node'), query.get('network'), maxAge);
                return this.answerWith(await this.schedule.fresh(Number(maxAge), (0, protocol_1.freshRoundWaitMs)(this.context.settings)));
            }
            finally {
                this.waiting--;
            }
        }
        async relay(node, networkName, maxAge) {
            const { directory, settings } = this.context;
            const network = protocol_1.NETWORKS.find((each) => each === networkName);
            const [host] = network ? directory.addressesOf(node, network) : [];
            if (!host)
                return { status: 404, body: 'no such agent is known\n' };
            const path = maxAge === null ? '/results' : `/results?maxAgeMs=${maxAge}`;
            return (0, client_1.askAgent)({ host, port: settings.port, path }, (0, protocol_1.freshRoundWaitMs)(settings) + settings.probeTimeoutMs).then(json, (error) => ({ status: 502, body: `${(0, protocol_1.messageOf)(error)}\n` }));
        }
        answerWith(round) {
            return round ? json(this.report(round)) : NO_ROUND;
        }
        report(round) {
            const { node, network, settings: { revision }, } = this.context;
            return { node, network, revision, ...round };
        }
        logChanges(round) {
            const failures = round.results
                .filter(({ status }) => status === 'failed')
                .map(table_1.describeResult)
                .join('\n');
            if (failures !== this.logged)
                this.log(failures || 'no probe fails');
            this.logged = failures;
            return round;
        }
    }
    exports.Agent = Agent;
  back-off.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.isThrottled = isThrottled;
    exports.withBackOff = withBackOff;
    const promises_1 = require("node:timers/promises");
    const client_1 = require("./client");
    const FIRST_DELAY_MS = 250;
    const LONGEST_DELAY_MS = 30_000;
    function isThrottled(error) {
        return (0, client_1.codeOf)(error) === 'HTTP 429';
    }
    function delayMs(refusals, { retryAfterMs = 0 }) {
        const doubled = Math.min(FIRST_DELAY_MS * 2 ** (refusals - 1), LONGEST_DELAY_MS);
        return Math.max(doubled, retryAfterMs) * (1 + Math.random() / 2);
    }
    function withBackOff(api, patienceMs) {
        let refusals = 0;
        let hold;
        return async (path, as) => {
            const giveUpAt = performance.now() + patienceMs();
            for (;;) {
                while (hold && hold.until > performance.now()) {
                    if (hold.until > giveUpAt)
                        throw hold.error;
                    await (0, promises_1.setTimeout)(hold.until - performance.now());
                }
                try {
                    const answer = await api(path, as);
                    refusals = 0;
                    return answer;
                }
                catch (error) {
                    if (!isThrottled(error) && error.retryAfterMs === undefined)
                        throw error;
                    const until = performance.now() + delayMs(++refusals, error);
                    hold = { until: Math.max(until, hold?.until ?? 0), error };
                }
            }
        };
    }
  client.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.codedError = codedError;
    exports.codeOf = codeOf;
    exports.getJson = getJson;
    exports.askAgent = askAgent;
    const node_crypto_1 = require("node:crypto");
    const http = require("node:http");
    const https = require("node:https");
    const node_net_1 = require("node:net");
    const tls = require("node:tls");
    const MAX_AGENT_BYTES = 256 * 1024;
    function codedError(code, message) {
        return Object.assign(new Error(message), { code });
    }
    function httpError({ statusCode, headers }, path) {
        const error = codedError(`HTTP ${statusCode}`, `HTTP ${statusCode} for ${path.split('?')[0]}`);
        const seconds = headers['retry-after'] ?? '';
        return Object.assign(error, { retryAfterMs: /^\d+$/.test(seconds) ? Number(seconds) * 1000 : undefined });
    }
    function codeOf(error) {
        return error?.code;
    }
    function checkServerIdentity(host, certificate) {
        if (!(0, node_net_1.isIPv6)(host))
            return tls.checkServerIdentity(host, certificate);
        if (new node_crypto_1.X509Certificate(certificate.raw).checkIP(host))
            return undefined;
        return codedError('ERR_TLS_CERT_ALTNAME_INVALID', `the server's certificate is not for ${host}`);
    }
    function getJson(options, { timeoutMs, maxBytes }) {
        return new Promise((resolve, reject) => {
            const client = options.protocol === 'https:' ? https : http;
            const request = client.get({ ...options, checkServerIdentity }, (response) => {
                const chunks = [];
                let size = 0;
                if (response.statusCode !== 200)
                    abandon(httpError(response, options.path ?? ''));
                response.on('error', abandon);
                response.on('data', (chunk) => {
                    size += chunk.length;
                    if (size > maxBytes)
                        abandon(new Error(`the answer is longer than ${maxBytes} bytes`));
                    else
                        chunks.push(chunk);
                });
                response.on('end', () => {
                    clearTimeout(timer);
                    resolve(Buffer.concat(chunks).toString());
                });
            });
            const timer = setTimeout(() => setImmediate(abandon, codedError('ETIMEDOUT', `no answer in ${timeoutMs / 1000} s`)), timeoutMs);
            const abandon = (error) => {
                clearTimeout(timer);
                reject(error);
                request.destroy();
            };
            request.on('error', abandon);
        }).then((text) => {
            try {
                return JSON.parse(text);
            }
            catch {
                throw new Error('the answer is not JSON');
            }
        });
    }
    function askAgent(target, timeoutMs) {
        return getJson({ ...target, agent: false }, { timeoutMs, maxBytes: MAX_AGENT_BYTES });
    }
  context.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
  datagrams.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.serveReceipts = serveReceipts;
    exports.sendFullSize = sendFullSize;
    exports.sendBurst = sendBurst;
    const node_dgram_1 = require("node:dgram");
    const node_events_1 = require("node:events");
    const directory_1 = require("./directory");
    const PROBE = Buffer.from('netfabric?');
    const RECEIPT = Buffer.from('netfabric!');
    const RECEIPT_BYTES = RECEIPT.length + 4;
    const IP_AND_UDP_HEADER_BYTES = { 4: 28, 6: 48 };
    const MAX_PACKET_BYTES = 65535;
    const TRIES = 8;
    const startsWith = (message, prefix) => message.subarray(0, prefix.length).equals(prefix);
    const socketFor = (address) => (0, node_dgram_1.createSocket)((0, directory_1.familyOf)(address) === 4 ? 'udp4' : 'udp6');
    async function serveReceipts(address, port) {
        const socket = socketFor(address);
        socket.on('message', (message, sender) => {
            if (message.length < RECEIPT_BYTES || !startsWith(message, PROBE) || sender.port === 0)
                return;
            const receipt = Buffer.alloc(RECEIPT_BYTES, RECEIPT);
            receipt.writeUInt32BE(message.length, RECEIPT.length);
            socket.send(receipt, sender.port, sender.address, () => { });
        });
        await (0, node_events_1.once)(socket.bind(port, address), 'listening');
        return socket.on('error', () => { });
    }
    async function withSocket(address, port, use) {
        const socket = socketFor(address);
        try {
            socket.connect(port, address);
            await (0, node_events_1.once)(socket, 'connect');
            return await use(socket.on('error', () => { }));
        }
        finally {
            socket.close();
        }
    }
    function sendFullSize(address, port, mtu, timeoutMs, machine) {
        const family = (0, directory_1.familyOf)(address);
        const large = Buffer.alloc(Math.min(mtu, MAX_PACKET_BYTES) - IP_AND_UDP_HEADER_BYTES[family], PROBE);
        const delivery = { small: false, full: false, fragmented: false };
        return withSocket(address, port, async (socket) => {
            let wake = () => { };
            socket.on('message', (message) => {
                if (message.length !== RECEIPT_BYTES || !startsWith(message, RECEIPT))
                    return;
                delivery.small = true;
                delivery.full ||= message.readUInt32BE(RECEIPT.length) === large.length;
                if (delivery.full)
                    wake();
            });
            for (let tries = 0; tries < TRIES && !delivery.full; tries++) {
                socket.send(large.subarray(0, RECEIPT_BYTES), () => { });
                const before = machine.fragmented(family);
                socket.send(large, () => { });
                delivery.fragmented ||= machine.fragmented(family) > before;
                await new Promise((resolve) => {
                    wake = resolve;
                    setTimeout(resolve, timeoutMs / TRIES);
                });
            }
            return delivery;
        });
    }
    function sendBurst(address, port, count, bytes) {
        const filler = Buffer.alloc(bytes);
        return withSocket(address, port, async (socket) => {
            await Promise.all(Array.from({ length: count }, () => new Promise((resolve) => socket.send(filler, resolve))));
        });
    }
  directory.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.Directory = void 0;
    exports.familyOf = familyOf;
    const client_1 = require("./client");
    const peers_1 = require("./peers");
    const SERVICE_NAME = 'kubernetes.io/service-name';
    function familyOf(address) {
        return address.includes(':') ? 6 : 4;
    }
    class Directory {
        api;
        settings;
        ring = new peers_1.Ring([]);
        serviceIps = [];
        slices = new Map();
        listedSlices = '';
        listings = new Map();
        constructor(api, settings) {
            this.api = api;
            this.settings = settings;
        }
        async refresh() {
            const { namespace, agents } = this.settings;
            const path = `/apis/discovery.k8s.io/v1/namespaces/${namespace}/endpointslices`;
            const query = new URLSearchParams({
                labelSelector: `${SERVICE_NAME} in (${agents.pod},${agents.host})`,
                resourceVersion: '0',
            });
            const { items } = await this.api(`${path}?${query}`, 'PartialObjectMetadataList');
            const listed = new Map((items ?? []).map(({ metadata }) => [`${metadata.name}@${metadata.resourceVersion}`, metadata]));
            for (const key of this.slices.keys())
                if (!listed.has(key))
                    this.slices.delete(key);
            for (const [key, metadata] of listed) {
                if (!this.slices.has(key))
                    this.slices.set(key, await this.readSlice(path, metadata));
            }
            const listedSlices = [...listed.keys()].sort().join();
            if (listedSlices === this.listedSlices)
                return;
            const service = await this.api(`/api/v1/namespaces/${namespace}/services/${agents.pod}`);
            this.serviceIps = service.spec.clusterIPs;
            this.listedSlices = listedSlices;
            this.listings = new Map();
            for (const listing of [...this.slices.values()].flat()) {
                this.listings.set(listing.node, [...(this.listings.get(listing.node) ?? []), listing]);
            }
            this.ring = new peers_1.Ring(this.listings.keys());
        }
        addressesOf(node, network) {
            return (this.listings.get(node) ?? [])
                .filter((listing) => listing.network === network)
                .map(({ address }) => address)
                .sort();
        }
        addressOf(node, network, family) {
            return this.addressesOf(node, network).find((address) => familyOf(address) === family);
        }
        hasBackendBeside(node) {
            return [...this.listings].some(([other, listings]) => other !== node && listings.some(({ network, ready }) => network === 'pod' && ready));
        }
        async readSlice(path, { name, resourceVersion, labels }) {
            const network = labels?.[SERVICE_NAME] === this.settings.agents.pod ? 'pod' : 'host';
            try {
                return listingsOf(await this.api(`${path}/${name}?resourceVersion=${resourceVersion}`), network);
            }
            catch (error) {
                if ((0, client_1.codeOf)(error) === 'HTTP 404')
                    return [];
                throw error;
            }
        }
    }
    exports.Directory = Directory;
    function listingsOf({ endpoints }, network) {
        return (endpoints ?? []).flatMap(({ addresses: [address], nodeName: node, conditions }) => node && !conditions?.terminating ? [{ node, network, address, ready: conditions?.ready !== false }] : []);
    }
  gather.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.gather = gather;
    const node_events_1 = require("node:events");
    const promises_1 = require("node:timers/promises");
    const client_1 = require("./client");
    const protocol_1 = require("./protocol");
    const AT_ONCE = 256;
    const RELAYS = 2;
    async function gather(agents, directory, settings, deadline) {
        const start = performance.now();
        const elapsed = () => performance.now() - start;
        const gathered = [];
        const open = new Set();
        const queue = agents.values();
        let isOver = false;
        const askInTurn = async () => {
            for (const agent of queue) {
                const requests = new AbortController();
                open.add(requests);
                const found = await fetchReport(agent, directory, settings, elapsed, requests).then((report) => judgeReport(report, directory, settings, elapsed()), (error) => silence(agent, error));
                open.delete(requests);
                if (isOver)
                    return;
                gathered.push(found);
            }
        };
        const timer = setTimeout(() => {
            isOver = true;
            for (const requests of open)
                requests.abort();
        }, Math.max(0, deadline - start));
        await Promise.all(Array.from({ length: AT_ONCE }, askInTurn));
        clearTimeout(timer);
        return gathered;
    }
    function judgeReport(report, directory, settings, elapsedMs) {
        const { node, network } = report;
        const distrust = reasonToDistrust(report, settings, elapsedMs);
        if (distrust)
            return { node, network, outcome: distrust };
        return { node, network, outcome: judgeCoverage(report, directory, settings), report };
    }
    function silence(agent, error) {
        const outcome = (0, protocol_1.failed)((0, protocol_1.messageOf)(error), 'the agent hangs or has died, or its node is down or cut off');
        return { ...agent, silent: true, outcome };
    }
    async function fetchReport({ node, network }, directory, settings, elapsed, requests) {
        const direct = directory.addressesOf(node, network);
        if (direct.length === 0)
            throw new Error('the agent is missing');
        const relays = [
            directory.addressesOf(node, network === 'pod' ? 'host' : 'pod'),
            ...directory.ring.peersOf(node, RELAYS).map((peer) => directory.addressesOf(peer, 'host')),
        ].flatMap((addresses) => addresses.slice(0, 1));
        const { signal } = requests;
        (0, node_events_1.setMaxListeners)(32, signal);
        const ask = async (host, delayMs, query = {}) => {
            await (0, promises_1.setTimeout)(delayMs, undefined, { signal });
            const path = `/results?${new URLSearchParams({ ...query, maxAgeMs: String(Math.floor(elapsed())) })}`;
            const report = await (0, client_1.askAgent)({ host, port: settings.port, path, signal }, (0, protocol_1.freshRoundWaitMs)(settings) + settings.probeTimeoutMs);
            if (report?.node !== node || report.network !== network || !isWellFormed(report)) {
                throw new Error(`something else answers at ${host}`);
            }
            return report;
        };
        const delayMs = settings.probeTimeoutMs / 2;
        try {
            return await Promise.any([
                ...direct.map((host, index) => ask(host, index * delayMs)),
                ...relays.map((host) => ask(host, delayMs, { node, network })),
            ]);
        }
        catch (error) {
            throw error.errors[0];
        }
        finally {
            requests.abort();
        }
    }
    function isWellFormed({ ageMs, peers, results }) {
        return (typeof ageMs === 'number' &&
            Array.isArray(peers) &&
            Array.isArray(results) &&
            results.every((result) => protocol_1.CHECKS.includes(result?.check) && ['passed', 'failed', 'skipped'].includes(result.status)));
    }
    function reasonToDistrust({ revision, ageMs }, settings, elapsedMs) {
        if (ageMs > elapsedMs) {
            return (0, protocol_1.failed)(`its result is stale, ${Math.round(ageMs / 1000)} s old`, 'the agent is stuck, or starved of CPU');
        }
        if (revision !== settings.revision) {
            return (0, protocol_1.failed)('it runs with other settings than this Job', 'its DaemonSet is still rolling out, or this Job is an old one');
        }
        return undefined;
    }
    function judgeCoverage({ node, peers }, directory, settings) {
        const unknown = directory.ring.peersOf(node, settings.maxPeers).find((peer) => !peers.includes(peer));
        return unknown
            ? (0, protocol_1.failed)(`it did not probe ${unknown}`, 'it cannot read the list of agents or is throttled, or that list has just changed')
            : protocol_1.PASSED;
    }
  job-main.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    const job_1 = require("./job");
    const kube_api_1 = require("./kube-api");
    const protocol_1 = require("./protocol");
    const settings = JSON.parse((0, protocol_1.requiredEnv)('SETTINGS'));
    const api = (0, kube_api_1.inClusterApi)(5 * settings.probeTimeoutMs);
    process.exitCode = 1;
    process.on('SIGTERM', () => process.exit(1));
    void (0, job_1.runJob)({ settings, job: JSON.parse((0, protocol_1.requiredEnv)('JOB_SETTINGS')), api }, console.log).then(({ ok }) => {
        process.stdout.write('', () => process.exit(ok ? 0 : 1));
    });
  job.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.runJob = runJob;
    const promises_1 = require("node:timers/promises");
    const back_off_1 = require("./back-off");
    const client_1 = require("./client");
    const directory_1 = require("./directory");
    const probes_1 = require("./probes");
    const protocol_1 = require("./protocol");
    const survey_1 = require("./survey");
    const table_1 = require("./table");
    const time_limit_1 = require("./time-limit");
    const verdict_1 = require("./verdict");
    async function runJob(input, log) {
        const { settings } = input;
        const context = contextOf(input);
        let reported;
        let logged = '';
        for (let attempts = 1;; attempts++) {
            const latest = await attempt(context);
            if (!reported || supersedes(latest, reported, settings))
                reported = latest;
            const verdict = (0, verdict_1.verdictOf)(reported, settings, attempts);
            const pauseMs = (Math.min(attempts, 5) * settings.probeTimeoutMs) / 2;
            if (verdict.ok || performance.now() + pauseMs >= context.deadlines.retries) {
                log(`${JSON.stringify(verdict)}\n\n${(0, table_1.formatVerdict)(verdict)}`);
                return verdict;
            }
            const waitingFor = (0, table_1.describeResult)(verdict.failures[0]);
            if (waitingFor !== logged)
                log(`attempt ${attempts}: ${waitingFor}`);
            logged = waitingFor;
            await (0, promises_1.setTimeout)(pauseMs);
        }
    }
    function contextOf({ settings, job, api: bareApi }) {
        const deadlines = (0, time_limit_1.deadlinesOf)(settings, job);
        const api = (0, back_off_1.withBackOff)((0, time_limit_1.withDeadline)(bareApi, deadlines.api), () => deadlines.api - performance.now());
        return { settings, job, api, deadlines, directory: new directory_1.Directory(api, settings) };
    }
    async function attempt(context) {
        const start = performance.now();
        const found = await (0, survey_1.survey)(context).catch((error) => ({
            nodes: 0,
            results: [{ check: 'agents', ...(0, probes_1.apiFailure)(error) }],
            cutShort: (0, client_1.codeOf)(error) === time_limit_1.OUT_OF_TIME || (0, back_off_1.isThrottled)(error),
        }));
        return { ...found, durationMs: performance.now() - start };
    }
    function supersedes(latest, earlier, settings) {
        return !latest.cutShort || latest.durationMs > earlier.durationMs + 2 * (0, protocol_1.freshRoundWaitMs)(settings);
    }
  kube-api.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.inClusterApi = inClusterApi;
    exports.listAll = listAll;
    exports.nodeMetadata = nodeMetadata;
    const promises_1 = require("node:fs/promises");
    const node_https_1 = require("node:https");
    const client_1 = require("./client");
    const protocol_1 = require("./protocol");
    const ACCOUNT = '/var/run/secrets/kubernetes.io/serviceaccount';
    const MAX_BYTES = 16 * 1024 * 1024;
    const PAGE_SIZE = 500;
    function inClusterApi(timeoutMs) {
        const agent = new node_https_1.Agent({ keepAlive: true, maxSockets: 4, timeout: 500 });
        return async (path, as) => {
            const [token, ca] = await Promise.all(['token', 'ca.crt'].map((file) => (0, promises_1.readFile)(`${ACCOUNT}/${file}`, 'utf8')));
            const headers = {
                authorization: `Bearer ${token.trim()}`,
                accept: `application/json${as ? `;as=${as};g=meta.k8s.io;v=v1` : ''}`,
            };
            const [host, port] = [(0, protocol_1.requiredEnv)('KUBERNETES_SERVICE_HOST'), (0, protocol_1.requiredEnv)('KUBERNETES_SERVICE_PORT')];
            return (0, client_1.getJson)({ protocol: 'https:', host, port, path, headers, ca, agent }, { timeoutMs, maxBytes: MAX_BYTES });
        };
    }
    async function* listAll(api, path, query, as) {
        let next = '';
        do {
            const search = new URLSearchParams({ ...query, limit: String(PAGE_SIZE), continue: next });
            const page = await api(`${path}?${search}`, as);
            yield* page.items ?? [];
            next = page.metadata.continue ?? '';
        } while (next);
    }
    async function nodeMetadata(api, node) {
        return (await api(`/api/v1/nodes/${node}?resourceVersion=0`, 'PartialObjectMetadata')).metadata;
    }
  machine.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.linuxMachine = linuxMachine;
    const node_child_process_1 = require("node:child_process");
    const promises_1 = require("node:dns/promises");
    const node_fs_1 = require("node:fs");
    const node_os_1 = require("node:os");
    const read = (path) => (0, node_fs_1.readFileSync)(path, 'utf8');
    function linuxMachine(timeoutMs) {
        return {
            mtuOf(address) {
                const found = Object.entries((0, node_os_1.networkInterfaces)()).find(([, addresses]) => addresses?.some((each) => each.address === address));
                if (!found)
                    throw new Error(`no interface has the address ${address}`);
                return Number(read(`/sys/class/net/${found[0]}/mtu`));
            },
            addressOn: (device, family) => (0, node_os_1.networkInterfaces)()[device]?.find((each) => each.family === `IPv${family}` && !each.scopeid)?.address,
            fragmented(family) {
                if (family === 6)
                    return Number(/^Ip6FragOKs\s+(\d+)/m.exec(read('/proc/net/snmp6'))?.[1] ?? 0);
                const [names, values] = read('/proc/net/snmp')
                    .split('\n', 2)
                    .map((line) => line.split(' '));
                return Number(values[names.indexOf('FragOKs')] ?? 0);
            },
            sentBytes: (device) => Number(read(`/sys/class/net/${device}/statistics/tx_bytes`)),
            routeDevice: (destination, ...selectors) => new Promise((resolve, reject) => {
                (0, node_child_process_1.execFile)('ip', ['route', 'get', destination, ...selectors], { timeout: timeoutMs }, (error, stdout, stderr) => {
                    const device = /\bdev (\S+)/.exec(stdout)?.[1];
                    if (device)
                        resolve(device);
                    else {
                        reject(error?.code === 'ENOENT' ? error : new Error(stderr.trim().replace(/^.*: /, '') || 'ip gave no answer'));
                    }
                });
            }),
            async resolve(name, family) {
                const resolver = new promises_1.Resolver({ timeout: Math.ceil(timeoutMs / 4), tries: 4 });
                const timer = setTimeout(() => resolver.cancel(), timeoutMs);
                return (family === 4 ? resolver.resolve4(name) : resolver.resolve6(name)).finally(() => clearTimeout(timer));
            },
        };
    }
  metrics.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.formatMetrics = formatMetrics;
    function gauge(name, help, samples) {
        const lines = samples.map(([labels, value]) => {
            const pairs = Object.entries(labels)
                .filter(([, text]) => text !== undefined)
                .map(([key, text]) => `${key}=${JSON.stringify(String(text))}`);
            return `${name}{${pairs.join(',')}} ${value}`;
        });
        return [`# HELP ${name} ${help}`, `# TYPE ${name} gauge`, ...lines];
    }
    function formatMetrics({ node, network, ageMs, results }) {
        const labels = ({ check, to, family }) => ({ check, from: node, network, to, family });
        const ran = results.filter(({ status }) => status !== 'skipped');
        return [
            ...gauge('netfabric_check_success', 'Whether a probe of the last round passed. A skipped probe has no sample.', ran.map((result) => [labels(result), Number(result.status === 'passed')])),
            ...gauge('netfabric_check_skipped', 'A probe that could not run in the last round.', results.filter(({ status }) => status === 'skipped').map((result) => [labels(result), 1])),
            ...gauge('netfabric_check_duration_seconds', 'How long a passed probe took.', ran.flatMap((result) => result.milliseconds === undefined ? [] : [[labels(result), Number((result.milliseconds / 1000).toFixed(4))]])),
            ...gauge('netfabric_check_round_age_seconds', 'How long ago the last finished round began.', [
                [{ from: node, network }, ageMs / 1000],
            ]),
            '',
        ].join('\n');
    }
  peers.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.Ring = void 0;
    const node_crypto_1 = require("node:crypto");
    class Ring {
        nodes;
        places;
        constructor(nodes) {
            const keyed = [...new Set(nodes)].map((node) => ({ node, key: (0, node_crypto_1.createHash)('sha256').update(node).digest('hex') }));
            this.nodes = keyed.sort((a, b) => (a.key < b.key ? -1 : 1)).map(({ node }) => node);
            this.places = new Map(this.nodes.map((node, place) => [node, place]));
        }
        peersOf(node, most) {
            const place = this.places.get(node);
            if (place === undefined)
                return [];
            return Array.from({ length: Math.min(most, this.nodes.length - 1) }, (_, step) => this.nodes[(place + step + 1) % this.nodes.length]);
        }
    }
    exports.Ring = Ring;
  probes.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.ownAddress = ownAddress;
    exports.probePeer = probePeer;
    exports.probeFullSize = probeFullSize;
    exports.probePodMtu = probePodMtu;
    exports.probeService = probeService;
    exports.probeDns = probeDns;
    exports.probeApiServer = probeApiServer;
    exports.apiFailure = apiFailure;
    const node_events_1 = require("node:events");
    const promises_1 = require("node:timers/promises");
    const back_off_1 = require("./back-off");
    const client_1 = require("./client");
    const datagrams_1 = require("./datagrams");
    const directory_1 = require("./directory");
    const protocol_1 = require("./protocol");
    const time_limit_1 = require("./time-limit");
    const SERVICE_TRIES = 20;
    const CONNECTION_CAUSES = {
        ETIMEDOUT: 'a firewall or a policy drops the packets, or a route is wrong',
        ECONNREFUSED: 'the agent there is not listening, or a firewall rejects the connection',
        EHOSTUNREACH: 'a route is missing, or a firewall rejects the connection',
        ENETUNREACH: 'a route is missing',
    };
    async function timed(probe) {
        const start = performance.now();
        const outcome = await probe();
        return outcome.status === 'passed'
            ? { ...outcome, milliseconds: Math.round((performance.now() - start) * 10) / 10 }
            : outcome;
    }
    function ownAddress({ addresses }, family) {
        return addresses.find((address) => (0, directory_1.familyOf)(address) === family);
    }
    function withoutAddress({ network }, family) {
        if (network === 'host')
            return (0, protocol_1.skipped)(`the node has no IPv${family} address`);
        return (0, protocol_1.failed)(`the pod has no IPv${family} address`, `the pod network hands out no IPv${family}, or the pod is older than that setting`);
    }
    async function probePeer(agent, peer, network, family) {
        const { directory, settings: { port, probeTimeoutMs }, } = agent;
        const [own, host] = [ownAddress(agent, family), directory.addressOf(peer, network, family)];
        if (!own)
            return withoutAddress(agent, family);
        if (directory.addressesOf(peer, network).length === 0) {
            return (0, protocol_1.failed)(`${peer} has no ${network} agent`, 'its pod is not running');
        }
        if (!host)
            return (0, protocol_1.skipped)(`no IPv${family} address is listed for the peer's ${network} agent`);
        const localAddress = agent.network === 'pod' ? own : undefined;
        return timed(async () => {
            try {
                const echo = await (0, client_1.askAgent)({ host, port, path: '/echo', localAddress }, probeTimeoutMs);
                if (echo?.node !== peer || echo.network !== network) {
                    return (0, protocol_1.failed)(`something else answers at ${host}`, 'two pods or nodes have the same address');
                }
                if (localAddress && network === 'pod' && echo.source !== own) {
                    return (0, protocol_1.failed)(`the source ${own} arrived as ${echo.source}`, 'traffic between pods is masqueraded; is the pod range the same everywhere?');
                }
                return protocol_1.PASSED;
            }
            catch (error) {
                return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), CONNECTION_CAUSES[(0, client_1.codeOf)(error) ?? ''] ?? `another program has port ${port} there, or the agent is restarting`);
            }
        });
    }
    async function probeFullSize(agent, peer, family, reached) {
        const { directory, machine, settings: { port, probeTimeoutMs }, } = agent;
        const [own, address] = [ownAddress(agent, family), directory.addressOf(peer, 'pod', family)];
        const unreached = (0, protocol_1.skipped)('the pods do not reach each other at any size');
        if (!own || !address)
            return (0, protocol_1.skipped)(`one of the pods has no known IPv${family} address`);
        const mtu = machine.mtuOf(own);
        const delivery = await (0, datagrams_1.sendFullSize)(address, port, mtu, probeTimeoutMs, machine).catch(() => undefined);
        if (delivery?.fragmented) {
            return (0, protocol_1.failed)(`packets of ${mtu} bytes have to be fragmented`, "the path is narrower than the pods' MTU; lower the network's mtu");
        }
        if (delivery?.full)
            return protocol_1.PASSED;
        if (delivery?.small) {
            return (0, protocol_1.failed)(`packets of ${mtu} bytes vanish, small ones arrive`, "a link or tunnel on the path has a smaller MTU than the network's");
        }
        return (await reached).status === 'passed'
            ? (0, protocol_1.failed)('no UDP arrives, though TCP does', `a firewall or a policy drops UDP ${port}`)
            : unreached;
    }
    function probePodMtu({ machine, addresses, settings: { podMtu } }) {
        const mtu = machine.mtuOf(addresses[0]);
        if (podMtu === undefined)
            return (0, protocol_1.skipped)(`the pods have ${mtu}, but the app does not say what to expect`);
        return mtu === podMtu
            ? protocol_1.PASSED
            : (0, protocol_1.failed)(`the MTU is ${mtu}, not ${podMtu}`, "the node's CNI has another setting, or the pod is older than the setting");
    }
    async function probeService(agent, host) {
        const { node, directory, settings: { port, probeTimeoutMs }, } = agent;
        if (!ownAddress(agent, (0, directory_1.familyOf)(host)))
            return withoutAddress(agent, (0, directory_1.familyOf)(host));
        const mustLeaveNode = directory.hasBackendBeside(node);
        const done = new AbortController();
        const { signal } = done;
        (0, node_events_1.setMaxListeners)(4 * SERVICE_TRIES, signal);
        let answeredAtHome = false;
        const tries = Array.from({ length: SERVICE_TRIES }, async (_, index) => {
            await (0, promises_1.setTimeout)((index * probeTimeoutMs) / (2 * SERVICE_TRIES), undefined, { signal });
            return timed(async () => {
                const echo = await (0, client_1.askAgent)({ host, port, path: '/echo', signal }, probeTimeoutMs);
                if (echo?.network !== 'pod')
                    throw new Error('something else answers');
                answeredAtHome ||= echo.node === node;
                if (mustLeaveNode && echo.node === node)
                    throw new Error('answered at home');
                return protocol_1.PASSED;
            });
        });
        try {
            return await Promise.any(tries);
        }
        catch (error) {
            if (answeredAtHome) {
                return (0, protocol_1.failed)(`only this node's backend answers at ${host}`, 'pods on other nodes are out of reach, at least through a Service');
            }
            return (0, protocol_1.failed)(`${host}: ${(0, protocol_1.messageOf)(error.errors[0])}`, 'kube-proxy is down or behind on this node, or br_netfilter is not loaded');
        }
        finally {
            done.abort();
        }
    }
    async function probeDns({ machine, settings }, serviceIp) {
        const name = `${settings.agents.pod}.${settings.namespace}.svc.${settings.clusterDomain}`;
        return timed(async () => {
            try {
                const addresses = await machine.resolve(`${name}.`, (0, directory_1.familyOf)(serviceIp));
                return addresses.includes(serviceIp)
                    ? protocol_1.PASSED
                    : (0, protocol_1.failed)(`${name} is ${addresses.join(', ')}, not ${serviceIp}`, 'the DNS server has stale or foreign records');
            }
            catch (error) {
                const code = (0, client_1.codeOf)(error) ?? (0, protocol_1.messageOf)(error);
                if (['ENOTFOUND', 'ENODATA', 'ESERVFAIL', 'EREFUSED'].includes(code)) {
                    return (0, protocol_1.failed)(`${name} is not known (${code})`, `the cluster's domain is not ${settings.clusterDomain}, or its DNS server cannot read the API`);
                }
                const silent = code === 'ECANCELLED' || code === 'ETIMEOUT';
                return (0, protocol_1.failed)(`the DNS server does not answer${silent ? '' : ` (${code})`}`, "the cluster's DNS is down, or port 53 is blocked");
            }
        });
    }
    async function probeApiServer({ directory }) {
        const judge = (error) => (0, back_off_1.isThrottled)(error) && directory.serviceIps.length > 0
            ? (0, protocol_1.skipped)('the API server is throttling requests')
            : apiFailure(error);
        return timed(() => directory.refresh().then(() => protocol_1.PASSED, judge));
    }
    function apiFailure(error) {
        const code = (0, client_1.codeOf)(error);
        if (code === 'HTTP 401' || code === 'HTTP 403') {
            return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), "the check's service account or its roles are missing");
        }
        if ((0, back_off_1.isThrottled)(error)) {
            return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), 'the API server is throttling requests; see its load and its priority levels');
        }
        if (code === time_limit_1.OUT_OF_TIME) {
            return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), 'the API server is slow or throttling; raise timeoutSeconds');
        }
        if (code === 'HTTP 410')
            return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), 'a list expired between its pages: the API server is slow');
        if (code === 'ENOENT')
            return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), "something took the service account's token from the pod");
        if (code === 'HTTP 404')
            return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), 'it has not been applied, or was deleted');
        return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), 'the API server is down, or kube-proxy, a firewall or a policy keeps it out of reach');
    }
  protocol.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.PASSED = exports.CHECKS = exports.NETWORKS = void 0;
    exports.failed = failed;
    exports.skipped = skipped;
    exports.messageOf = messageOf;
    exports.freshRoundWaitMs = freshRoundWaitMs;
    exports.requiredEnv = requiredEnv;
    exports.NETWORKS = ['pod', 'host'];
    exports.CHECKS = [
        'agents',
        'rollout',
        'pod-to-pod',
        'pod-to-host',
        'host-to-pod',
        'service',
        'dns',
        'api-server',
        'pod-mtu',
        'full-size',
        'wireguard-key',
        'tunnel',
    ];
    exports.PASSED = { status: 'passed' };
    function failed(detail, cause) {
        return { status: 'failed', detail, cause };
    }
    function skipped(detail) {
        return { status: 'skipped', detail };
    }
    function messageOf(error) {
        return String(error?.message ?? error).trim();
    }
    function freshRoundWaitMs({ probeTimeoutMs }) {
        return 5 * probeTimeoutMs;
    }
    function requiredEnv(name) {
        const value = process.env[name];
        if (!value)
            throw new Error(`the variable ${name} is not set`);
        return value;
    }
  round.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.runRound = runRound;
    const directory_1 = require("./directory");
    const kube_api_1 = require("./kube-api");
    const probes_1 = require("./probes");
    const protocol_1 = require("./protocol");
    const tunnel_1 = require("./tunnel");
    const wireguard_keys_1 = require("./wireguard-keys");
    async function runRound(agent) {
        const { node, network, directory, settings } = agent;
        const results = [];
        const run = (subject, probe) => {
            if (settings.skip.includes(subject.check))
                return Promise.resolve((0, protocol_1.skipped)('it is in skipChecks'));
            const outcome = guarded(probe);
            results.push(outcome.then((settled) => ({ ...subject, from: node, network, ...settled })));
            return outcome;
        };
        const refreshed = (0, probes_1.probeApiServer)(agent);
        void run({ check: 'api-server' }, () => refreshed);
        await refreshed;
        for (const address of directory.serviceIps) {
            void run({ check: 'service', family: (0, directory_1.familyOf)(address) }, () => (0, probes_1.probeService)(agent, address));
            void run({ check: 'dns', family: (0, directory_1.familyOf)(address) }, () => (0, probes_1.probeDns)(agent, address));
        }
        if (directory.serviceIps.length === 0) {
            for (const check of ['service', 'dns']) {
                void run({ check }, () => (0, protocol_1.skipped)("the Service's address is not known"));
            }
        }
        const peers = directory.ring.peersOf(node, settings.maxPeers);
        const pairs = peers.flatMap((to) => settings.families.map((family) => ({ to, family })));
        if (network === 'pod') {
            void run({ check: 'pod-mtu' }, () => (0, probes_1.probePodMtu)(agent));
            for (const { to, family } of pairs) {
                const reached = run({ check: 'pod-to-pod', to, family }, () => (0, probes_1.probePeer)(agent, to, 'pod', family));
                void run({ check: 'pod-to-host', to, family }, () => (0, probes_1.probePeer)(agent, to, 'host', family));
                void run({ check: 'full-size', to, family }, () => (0, probes_1.probeFullSize)(agent, to, family, reached));
            }
        }
        else {
            for (const family of settings.keyFamilies) {
                void run({ check: 'wireguard-key', family }, () => probeOwnKey(agent, family));
            }
            const reached = pairs.map(({ to, family }) => {
                const outcome = guarded(() => (0, probes_1.probePeer)(agent, to, 'pod', family));
                void run({ check: 'host-to-pod', to, family }, () => outcome);
                return outcome;
            });
            await Promise.all(results);
            for (const [index, { to, family }] of pairs.entries()) {
                const tunnel = settings.tunnels.find((each) => each.family === family);
                if (tunnel) {
                    await run({ check: 'tunnel', to, family }, async () => (0, tunnel_1.probeTunnel)(agent, to, tunnel, await reached[index]));
                }
            }
        }
        return { peers, results: await Promise.all(results) };
    }
    async function guarded(probe) {
        try {
            return await probe();
        }
        catch (error) {
            return (0, protocol_1.failed)((0, protocol_1.messageOf)(error), 'the probe itself could not run');
        }
    }
    function probeOwnKey({ api, node, settings }, family) {
        return (0, kube_api_1.nodeMetadata)(api, node).then((metadata) => (0, wireguard_keys_1.judgeKeys)([metadata], family, settings)[0], probes_1.apiFailure);
    }
  schedule.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.Schedule = void 0;
    const protocol_1 = require("./protocol");
    const LEAST_GAP_MS = 1000;
    class Schedule {
        run;
        intervalMs;
        last;
        lastStart = -Infinity;
        running = false;
        stopped = false;
        timer;
        waiting = new Map();
        constructor(run, intervalMs) {
            this.run = run;
            this.intervalMs = intervalMs;
            this.plan();
        }
        get latest() {
            return this.last && { ...this.last.round, ageMs: Math.floor(performance.now() - this.last.start) };
        }
        async fresh(maxAgeMs, waitMs) {
            const since = performance.now() - maxAgeMs;
            if (this.last && this.last.start >= since)
                return this.latest;
            await new Promise((resolve) => {
                const release = () => {
                    clearTimeout(timer);
                    this.waiting.delete(release);
                    resolve();
                };
                const timer = setTimeout(release, waitMs);
                this.waiting.set(release, since);
                this.plan();
            });
            return this.latest;
        }
        stop() {
            this.stopped = true;
            clearTimeout(this.timer);
            for (const release of this.waiting.keys())
                release();
        }
        plan() {
            if (this.running || this.stopped)
                return;
            const gap = this.waiting.size > 0 ? LEAST_GAP_MS : this.intervalMs * (0.8 + 0.2 * Math.random());
            clearTimeout(this.timer);
            this.timer = setTimeout(() => void this.next(), Math.max(0, this.lastStart + gap - performance.now()));
        }
        async next() {
            const start = (this.lastStart = performance.now());
            this.running = true;
            try {
                this.last = { round: await this.run(), start };
                for (const [release, since] of this.waiting)
                    if (start >= since)
                        release();
            }
            catch (error) {
                console.error(`a round broke off: ${(0, protocol_1.messageOf)(error)}`);
            }
            this.running = false;
            this.plan();
        }
    }
    exports.Schedule = Schedule;
  server.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.serve = serve;
    const node_events_1 = require("node:events");
    const node_http_1 = require("node:http");
    const node_net_1 = require("node:net");
    const MAX_HEAD_BYTES = 4096;
    const MAX_CONNECTIONS = 256;
    const MAX_DISCARDED_BYTES = 16 * 1024;
    async function serve(address, port, lifetimeMs, handler) {
        const open = new Set();
        const server = (0, node_net_1.createServer)({ allowHalfOpen: true }, (socket) => {
            const [oldest] = open;
            if (open.size >= MAX_CONNECTIONS)
                open.delete(oldest.destroy());
            open.add(socket);
            const timer = setTimeout(() => socket.destroy(), lifetimeMs);
            socket
                .on('error', () => { })
                .on('close', () => {
                clearTimeout(timer);
                open.delete(socket);
            });
            readHead(socket, async (head) => socket.end(format(await answer(head, socket.remoteAddress ?? '', handler))));
        });
        await (0, node_events_1.once)(server.listen(port, address), 'listening');
        return server.on('error', (error) => console.error(`could not accept a connection: ${error.message}`));
    }
    function readHead(socket, onHead) {
        let text = '';
        socket.on('data', (chunk) => {
            if (text !== undefined) {
                text += chunk.toString('latin1', 0, MAX_HEAD_BYTES - text.length);
                const end = text.search(/\r?\n\r?\n/);
                if (end < 0 && text.length < MAX_HEAD_BYTES)
                    return;
                onHead(end < 0 ? undefined : text.slice(0, end));
                text = undefined;
            }
            if (socket.bytesRead > MAX_DISCARDED_BYTES)
                socket.destroy();
        });
        socket.on('end', () => text !== undefined && socket.destroy());
    }
    async function answer(head, source, handler) {
        if (head === undefined)
            return { status: 431, body: 'the request is too long\n' };
        const [, method, path] = /^([A-Z]+) (\S+) HTTP\/1\.[01](?:\r?\n|$)/.exec(head) ?? [];
        if (!method || !URL.canParse(path, 'http://agent'))
            return { status: 400, body: 'the request is malformed\n' };
        if (method !== 'GET')
            return { status: 405, body: 'only GET is served\n' };
        if (/^(content-length: *0*[1-9]|transfer-encoding:)/im.test(head)) {
            return { status: 413, body: 'a request has no body\n' };
        }
        try {
            return await handler(new URL(path, 'http://agent'), source);
        }
        catch {
            return { status: 500, body: 'the request could not be served\n' };
        }
    }
    function format({ status, body, type = 'text/plain' }) {
        const head = [
            `HTTP/1.1 ${status} ${node_http_1.STATUS_CODES[status]}`,
            `Content-Type: ${type}`,
            `Content-Length: ${Buffer.byteLength(body)}`,
            'Connection: close',
        ];
        return `${head.join('\r\n')}\r\n\r\n${body}`;
    }
  survey.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.survey = survey;
    const gather_1 = require("./gather");
    const kube_api_1 = require("./kube-api");
    const protocol_1 = require("./protocol");
    const wireguard_keys_1 = require("./wireguard-keys");
    const workloads_1 = require("./workloads");
    const TARGETS = {
        'pod-to-pod': 'pod',
        'pod-to-host': 'host',
        'host-to-pod': 'pod',
        'full-size': 'pod',
    };
    async function survey({ settings, job, api, directory, deadlines }) {
        const results = settings.skip.includes('rollout') ? [] : await (0, workloads_1.judgeRollouts)(api, job);
        const nodes = [];
        for await (const { metadata: { name, labels, annotations }, } of (0, kube_api_1.listAll)(api, '/api/v1/nodes', {}, 'PartialObjectMetadataList')) {
            nodes.push({ name, labels, annotations });
        }
        if (!settings.skip.includes('wireguard-key')) {
            results.push(...settings.keyFamilies.flatMap((family) => (0, wireguard_keys_1.judgeKeys)(nodes, family, settings)));
        }
        await directory.refresh();
        const agents = [];
        for (const network of protocol_1.NETWORKS) {
            const listed = nodes.map(({ name }) => name).filter((node) => directory.addressesOf(node, network).length > 0);
            const roster = await (0, workloads_1.rosterOf)(api, settings, network, nodes, listed);
            agents.push(...roster.nodes.map((node) => ({ node, network })));
            if (roster.fault)
                results.push({ check: 'agents', network, ...roster.fault });
        }
        const gathered = await (0, gather_1.gather)(agents, directory, settings, deadlines.agents);
        const unheard = agents.length - gathered.length;
        if (unheard > 0) {
            const detail = `time ran out before ${unheard} of ${agents.length} agents had answered`;
            results.push({ check: 'agents', ...(0, protocol_1.failed)(detail, 'many agents are silent, or timeoutSeconds is too short') });
        }
        const troubleOf = gathered.some(({ silent }) => silent)
            ? await (0, workloads_1.podTroubles)(api, settings, job).catch(() => undefined)
            : undefined;
        const presence = gathered.map(({ node, network, outcome, silent }) => ({
            check: 'agents',
            from: node,
            network,
            ...outcome,
            cause: (silent && troubleOf?.(node, network)) || outcome.cause,
        }));
        return {
            nodes: new Set(agents.map(({ node }) => node)).size,
            results: [...results, ...presence, ...interpret(gathered, job)],
            cutShort: unheard > 0,
        };
    }
    function interpret(gathered, { transports }) {
        const silent = new Set(gathered.filter((agent) => agent.silent).map(({ node, network }) => `${node} ${network}`));
        const results = gathered
            .flatMap(({ report }) => report?.results ?? [])
            .filter(({ check }) => check !== 'wireguard-key');
        const hostsReached = new Set(results
            .filter(({ check, status }) => check === 'pod-to-host' && status === 'passed')
            .map(({ from, to }) => `${from} ${to}`));
        const transport = transports.length > 0
            ? `${transports.join(' or ')} is blocked between them`
            : 'the network between them drops pod addresses';
        return results.map((result) => {
            const { check, status, from, network, to, family, detail } = result;
            if (status !== 'failed')
                return result;
            if (silent.has(`${to} ${TARGETS[check]}`)) {
                return { check, from, network, to, family, ...(0, protocol_1.skipped)(`the ${TARGETS[check]} agent on ${to} is silent`) };
            }
            if (TARGETS[check] === 'pod' && detail?.startsWith('no answer') && hostsReached.has(`${from} ${to}`)) {
                return { ...result, cause: `the nodes reach each other, so ${transport}, or a policy or route is wrong` };
            }
            return result;
        });
    }
  table.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.describeResult = describeResult;
    exports.formatVerdict = formatVerdict;
    const MAX_ROWS = 6;
    function columns(rows) {
        const widths = rows[0].map((_, column) => Math.max(...rows.map((row) => row[column].length)));
        return rows.map((row) => row
            .map((cell, column) => cell.padEnd(widths[column]))
            .join('  ')
            .trimEnd());
    }
    function cellsOf({ check, from, network, to, family, detail, cause }) {
        const sender = from && network && !to ? `${from} (${network})` : (from ?? '-');
        return [family === 6 ? `${check} (IPv6)` : check, sender, to ?? '-', detail ?? '', cause ?? ''];
    }
    function describeResult(result) {
        const [check, from, to, detail, cause] = cellsOf(result);
        return `${check}${from === '-' ? '' : ` from ${from}`}${to === '-' ? '' : ` to ${to}`}: ${detail}; ${cause}`;
    }
    function commonNode(failures) {
        const pairs = failures.filter(({ to }) => to).map(({ from, to }) => [from, to]);
        const common = pairs[0]?.filter((node) => pairs.every((pair) => pair.includes(node)));
        return common?.length === 1 ? common[0] : undefined;
    }
    function formatVerdict({ ok, nodes, pairs, checks, failures }) {
        const lines = columns([
            ['CHECK', 'RESULT', 'PASSED', 'FAILED', 'SKIPPED', 'WHY SKIPPED'],
            ...checks.map(({ check, status, passed, failed, skipped, skipReasons }) => [
                check,
                status === 'failed' ? 'FAILED' : status,
                String(passed),
                String(failed),
                String(skipped),
                skipReasons.join('; '),
            ]),
        ]);
        if (!ok) {
            const shown = checks.flatMap(({ check }) => failures.filter((failure) => failure.check === check).slice(0, MAX_ROWS));
            const hidden = checks.reduce((sum, { failed }) => sum + failed, 0) - shown.length;
            const suspect = commonNode(failures);
            lines.push('', ...columns([['CHECK', 'FROM', 'TO', 'PROBLEM', 'LIKELY CAUSE'], ...shown.map(cellsOf)]));
            if (hidden > 0)
                lines.push(`... and ${hidden} more; see the JSON above`);
            if (suspect)
                lines.push(`Every failure between nodes involves ${suspect}.`);
        }
        const counts = ['passed', 'failed', 'skipped'].map((status) => `${checks.filter((check) => check.status === status).length} ${status}`);
        return [
            ...lines,
            '',
            `${ok ? 'OK' : 'FAILED'}: checks: ${counts.join(', ')}; nodes: ${nodes}; ` +
                `pairs probed: ${pairs} of ${nodes * Math.max(0, nodes - 1)}`,
        ].join('\n');
    }
  time-limit.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.OUT_OF_TIME = void 0;
    exports.deadlinesOf = deadlinesOf;
    exports.withDeadline = withDeadline;
    const client_1 = require("./client");
    exports.OUT_OF_TIME = 'OUT_OF_TIME';
    const SINGLE_ATTEMPT_MS = 300_000;
    const LEAST_PROBE_TIMEOUTS = 10;
    function deadlinesOf({ probeTimeoutMs }, { timeoutMs }) {
        const start = performance.now();
        const limitMs = Math.max(timeoutMs || SINGLE_ATTEMPT_MS, LEAST_PROBE_TIMEOUTS * probeTimeoutMs);
        const api = start + limitMs - Math.min(0.05 * limitMs, 10_000);
        const agents = api - Math.min(0.1 * limitMs, 30_000);
        return { retries: Math.min(start + timeoutMs, agents), agents, api };
    }
    function withDeadline(api, deadline) {
        return (path, as) => new Promise((resolve, reject) => {
            const expire = () => reject((0, client_1.codedError)(exports.OUT_OF_TIME, `time ran out while reading ${path.split('?')[0]}`));
            const leftMs = deadline - performance.now();
            if (leftMs <= 0)
                return expire();
            const timer = setTimeout(expire, leftMs);
            api(path, as)
                .then(resolve, reject)
                .finally(() => clearTimeout(timer));
        });
    }
  tunnel.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.probeTunnel = probeTunnel;
    const promises_1 = require("node:timers/promises");
    const client_1 = require("./client");
    const datagrams_1 = require("./datagrams");
    const kube_api_1 = require("./kube-api");
    const probes_1 = require("./probes");
    const protocol_1 = require("./protocol");
    const BURST_PACKETS = 48;
    const BURST_PACKET_BYTES = 500;
    const COUNTER_READINGS = 20;
    const FLANNEL_PREFIX = 'flannel.alpha.coreos.com';
    const BYPASS = 'a route or an ip rule bypasses the tunnel';
    async function probeTunnel(agent, peer, tunnel, reached) {
        const pod = agent.directory.addressOf(peer, 'pod', tunnel.family);
        if (!pod)
            return (0, protocol_1.skipped)(`no IPv${tunnel.family} address is listed for the peer's pod agent`);
        try {
            const fault = await routeFault(agent, peer, pod, tunnel);
            if (fault)
                return fault;
        }
        catch (error) {
            if ((0, client_1.codeOf)(error) === 'ENOENT')
                return (0, protocol_1.skipped)("the agents' image has no ip command");
            return (0, protocol_1.failed)(`there is no route to its pods: ${(0, protocol_1.messageOf)(error)}`, `${tunnel.interfaceName} is down, or has lost its routes`);
        }
        if (reached.status !== 'passed')
            return (0, protocol_1.skipped)('the routes are right, but nothing gets through to be counted');
        return countBurst(agent, pod, tunnel);
    }
    async function routeFault(agent, peer, pod, tunnel) {
        const { machine } = agent;
        const { family, interfaceName, overlayDevice } = tunnel;
        const devices = [await machine.routeDevice(pod)];
        const ownPod = agent.directory.addressOf(agent.node, 'pod', family);
        if (ownPod)
            devices.push(await machine.routeDevice(pod, 'from', ownPod, 'iif', await machine.routeDevice(ownPod)));
        const stray = devices.find((device) => device !== interfaceName && device !== overlayDevice);
        if (stray)
            return (0, protocol_1.failed)(`traffic to ${pod} leaves by ${stray}, not ${overlayDevice ?? interfaceName}`, BYPASS);
        return devices.includes(overlayDevice) ? overlayFault(agent, peer, tunnel) : undefined;
    }
    async function overlayFault({ api, machine }, peer, tunnel) {
        const { family, interfaceName, overlayDevice } = tunnel;
        let annotations;
        try {
            annotations = (await (0, kube_api_1.nodeMetadata)(api, peer)).annotations ?? {};
        }
        catch (error) {
            return (0, probes_1.apiFailure)(error);
        }
        const prefix = Object.keys(annotations)
            .find((key) => key.endsWith('/kube-subnet-manager'))
            ?.split('/')[0] ?? FLANNEL_PREFIX;
        const outer = annotations[`${prefix}/public-ip${family === 6 ? 'v6' : ''}`];
        if (!outer)
            return (0, protocol_1.failed)(`${peer} announces no address for ${overlayDevice}`, 'flanneld has not started there');
        const source = machine.addressOn(interfaceName, family);
        const device = await machine.routeDevice(outer, ...(source ? ['from', source] : []));
        if (device === interfaceName)
            return undefined;
        return (0, protocol_1.failed)(`${overlayDevice} sends to ${outer} by ${device}, not ${interfaceName}`, `${BYPASS}, or ${peer} announces an address outside it`);
    }
    async function countBurst({ machine, settings }, pod, { interfaceName }) {
        const sent = BURST_PACKETS * BURST_PACKET_BYTES;
        const before = machine.sentBytes(interfaceName);
        await (0, datagrams_1.sendBurst)(pod, settings.port, BURST_PACKETS, BURST_PACKET_BYTES);
        for (let reading = 0; reading < COUNTER_READINGS; reading++) {
            if (machine.sentBytes(interfaceName) - before >= sent)
                return protocol_1.PASSED;
            await (0, promises_1.setTimeout)(settings.probeTimeoutMs / (4 * COUNTER_READINGS));
        }
        return (0, protocol_1.failed)(`${interfaceName} did not carry the ${sent} bytes sent to ${pod}`, 'a firewall mark, NAT or a forwarding entry diverts or drops the traffic');
    }
  verdict.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.verdictOf = verdictOf;
    const protocol_1 = require("./protocol");
    const MAX_FAILURES = 2000;
    const MAX_REASONS = 3;
    function verdictOf({ nodes, results }, settings, attempts) {
        const checks = protocol_1.CHECKS.map((check) => {
            const own = results.filter((result) => result.check === check);
            const [passed, failed, skipped] = ['passed', 'failed', 'skipped'].map((status) => own.filter((result) => result.status === status));
            const reasons = own.length === 0 ? [whyNone(check, nodes, settings)] : [...new Set(skipped.map(({ detail }) => String(detail)))];
            const status = failed.length > 0 ? 'failed' : reasons.length > 0 ? 'skipped' : 'passed';
            return {
                check,
                status,
                passed: passed.length,
                failed: failed.length,
                skipped: skipped.length,
                skipReasons: reasons.slice(0, MAX_REASONS),
            };
        });
        const failures = results
            .filter(({ status }) => status === 'failed')
            .map((result) => ({ result, order: orderOf(result) }))
            .sort((a, b) => (a.order < b.order ? -1 : Number(a.order > b.order)))
            .map(({ result }) => result);
        const pairs = new Set(results.filter(({ to, status }) => to && status !== 'skipped').map(({ from, to }) => `${from} ${to}`)).size;
        return { ok: failures.length === 0, nodes, pairs, attempts, checks, failures: failures.slice(0, MAX_FAILURES) };
    }
    function orderOf({ check, from = '', to = '', network }) {
        return `${String(protocol_1.CHECKS.indexOf(check)).padStart(2)} ${from} ${to} ${network === 'pod' ? 0 : 1}`;
    }
    function whyNone(check, nodes, { skip, keyFamilies, tunnels }) {
        if (skip.includes(check))
            return 'it is in skipChecks';
        if (check === 'rollout')
            return 'the app installs no other DaemonSet';
        if (check === 'wireguard-key' && keyFamilies.length === 0)
            return "the app does not ask for Calico's WireGuard";
        if (check === 'tunnel' && tunnels.length === 0) {
            return "the app asks for no mesh, nor for Flannel's wireguard backend";
        }
        return nodes === 1 && ['pod-to-pod', 'pod-to-host', 'host-to-pod', 'full-size', 'tunnel'].includes(check)
            ? 'there is only one node'
            : 'no agent reported it';
    }
  wireguard-keys.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.judgeKeys = judgeKeys;
    const protocol_1 = require("./protocol");
    const ANNOTATIONS = {
        4: 'projectcalico.org/WireguardPublicKey',
        6: 'projectcalico.org/WireguardPublicKeyV6',
    };
    function judgeKeys(nodes, family, { keylessNodes = [] }) {
        const keyless = new Set(keylessNodes.filter((node) => node.family === family).map(({ name }) => name));
        const holders = new Map();
        const keyOf = (node) => node.annotations?.[ANNOTATIONS[family]];
        for (const node of nodes)
            holders.set(keyOf(node), [...(holders.get(keyOf(node))?.slice(0, 1) ?? []), node.name]);
        const judge = (node) => {
            if (keyless.has(node.name))
                return (0, protocol_1.skipped)('the app switches WireGuard off there');
            const key = keyOf(node);
            if (!key) {
                return (0, protocol_1.failed)('it has published no key, so it cannot encrypt', 'its kernel lacks WireGuard, or Felix has it switched off there');
            }
            if (!/^[A-Za-z0-9+/]{43}=$/.test(key)) {
                return (0, protocol_1.failed)('its key is malformed, so it cannot encrypt', `something other than Felix wrote ${ANNOTATIONS[family]}`);
            }
            const twin = holders.get(key).find((name) => name !== node.name);
            return twin
                ? (0, protocol_1.failed)(`it has the same key as ${twin}, so it cannot encrypt`, 'one Node is a copy or a leftover of the other')
                : protocol_1.PASSED;
        };
        return nodes.map((node) => ({ check: 'wireguard-key', from: node.name, family, ...judge(node) }));
    }
  workloads.js: |
    "use strict";
    Object.defineProperty(exports, "__esModule", { value: true });
    exports.judgeRollouts = judgeRollouts;
    exports.rosterOf = rosterOf;
    exports.podTroubles = podTroubles;
    const kube_api_1 = require("./kube-api");
    const probes_1 = require("./probes");
    const protocol_1 = require("./protocol");
    function daemonSet(api, namespace, name) {
        return api(`/apis/apps/v1/namespaces/${namespace}/daemonsets/${name}`);
    }
    function judgeRollouts(api, { rollouts }) {
        return Promise.all(rollouts.map(async ({ namespace, name }) => ({
            check: 'rollout',
            ...(await daemonSet(api, namespace, name).then((found) => judgeRollout(found, `${namespace}/${name}`), probes_1.apiFailure)),
        })));
    }
    function judgeRollout({ metadata, spec, status }, title) {
        const { desiredNumberScheduled: desired, updatedNumberScheduled: updated = 0, numberAvailable: available = 0, } = status;
        if (status.observedGeneration !== metadata.generation) {
            return (0, protocol_1.failed)(`${title} has not begun to roll out`, 'the controller manager is behind');
        }
        if (available < desired) {
            return (0, protocol_1.failed)(`${title} is ready on ${available} of ${desired} nodes`, 'its pods are starting or failing; see their logs');
        }
        if (updated >= desired)
            return protocol_1.PASSED;
        const detail = `${title} is up to date on ${updated} of ${desired} nodes`;
        return spec.updateStrategy?.type === 'OnDelete'
            ? (0, protocol_1.skipped)(`${detail}, and is updated by hand`)
            : (0, protocol_1.failed)(detail, 'its rollout takes longer than timeoutSeconds');
    }
    async function rosterOf(api, settings, network, all, listed) {
        const name = settings.agents[network];
        const { spec, status: { desiredNumberScheduled: desired }, } = await daemonSet(api, settings.namespace, name);
        const wanted = Object.entries(spec.template.spec.nodeSelector ?? {});
        const matching = all
            .filter(({ labels }) => wanted.every(([key, value]) => labels?.[key] === value))
            .map((node) => node.name);
        if (desired === 0) {
            return {
                nodes: [],
                fault: (0, protocol_1.failed)(`the DaemonSet ${name} has no node to run on`, 'nodeSelector matches no node, or it has only just been made'),
            };
        }
        if (matching.length === desired)
            return { nodes: matching };
        const fault = (0, protocol_1.failed)(`${listed.length} of ${desired} ${network} agents run`, `see the events of the DaemonSet ${name}`);
        return { nodes: listed, fault: listed.length < desired ? fault : undefined };
    }
    async function podTroubles(api, { namespace }, { agentSelector }) {
        const troubles = new Map();
        for await (const { metadata, spec, status } of (0, kube_api_1.listAll)(api, `/api/v1/namespaces/${namespace}/pods`, {
            labelSelector: agentSelector,
        })) {
            const state = metadata.deletionTimestamp
                ? 'Terminating'
                : (status.containerStatuses?.[0]?.state?.waiting?.reason ?? status.phase);
            troubles.set(`${spec.nodeName} ${spec.hostNetwork ? 'host' : 'pod'}`, state === 'Running' ? undefined : `its pod ${metadata.name} is in ${state}`);
        }
        return (node, network) => troubles.has(`${node} ${network}`)
            ? troubles.get(`${node} ${network}`)
            : "it has no pod: the node is full, or the namespace's Pod Security level or quota refuses it";
    }
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: pod-agent
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
    example.com/team: platform
  name: check-pod
  namespace: kube-system
spec:
  ipFamilyPolicy: PreferDualStack
  ports:
    - name: http
      port: 9779
  selector:
    app.kubernetes.io/component: pod-agent
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app.kubernetes.io/component: pod-agent
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
    example.com/team: platform
  name: check-pod
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: pod-agent
      app.kubernetes.io/instance: check
      app.kubernetes.io/name: network-check
  template:
    metadata:
      labels:
        app.kubernetes.io/component: pod-agent
        app.kubernetes.io/instance: check
        app.kubernetes.io/name: network-check
    spec:
      containers:
        - command:
            - node
            - --max-old-space-size=40
            - --max-semi-space-size=1
            - /opt/network-check/agent-main.js
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_IPS
              valueFrom:
                fieldRef:
                  fieldPath: status.podIPs
            - name: NETWORK
              value: pod
            - name: SETTINGS
              value: '{"revision":"502a53c887","namespace":"kube-system","agents":{"pod":"check-pod","host":"check-host"},"clusterDomain":"cluster.local","port":9779,"maxPeers":10,"intervalMs":30000,"probeTimeoutMs":2000,"families":[4],"podMtu":1440,"keyFamilies":[4],"tunnels":[],"skip":[]}'
          image: docker.io/library/node:22.23.2-alpine
          imagePullPolicy: IfNotPresent
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 20
            timeoutSeconds: 5
          name: agent
          ports:
            - containerPort: 9779
              name: http
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 48Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /opt/network-check
              name: program
              readOnly: true
      enableServiceLinks: false
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: check-agent
      terminationGracePeriodSeconds: 5
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: check
          name: program
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 100%
    type: RollingUpdate
---
apiVersion: v1
kind: Service
metadata:
  labels:
    app.kubernetes.io/component: host-agent
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
    example.com/team: platform
  name: check-host
  namespace: kube-system
spec:
  clusterIP: None
  ipFamilyPolicy: PreferDualStack
  ports:
    - name: http
      port: 9779
  selector:
    app.kubernetes.io/component: host-agent
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app.kubernetes.io/component: host-agent
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
    example.com/team: platform
  name: check-host
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/component: host-agent
      app.kubernetes.io/instance: check
      app.kubernetes.io/name: network-check
  template:
    metadata:
      labels:
        app.kubernetes.io/component: host-agent
        app.kubernetes.io/instance: check
        app.kubernetes.io/name: network-check
    spec:
      containers:
        - command:
            - node
            - --max-old-space-size=40
            - --max-semi-space-size=1
            - /opt/network-check/agent-main.js
          env:
            - name: NODE_NAME
              valueFrom:
                fieldRef:
                  fieldPath: spec.nodeName
            - name: POD_IPS
              valueFrom:
                fieldRef:
                  fieldPath: status.podIPs
            - name: NETWORK
              value: host
            - name: SETTINGS
              value: '{"revision":"502a53c887","namespace":"kube-system","agents":{"pod":"check-pod","host":"check-host"},"clusterDomain":"cluster.local","port":9779,"maxPeers":10,"intervalMs":30000,"probeTimeoutMs":2000,"families":[4],"podMtu":1440,"keyFamilies":[4],"tunnels":[],"skip":[]}'
          image: docker.io/library/node:22.23.2-alpine
          imagePullPolicy: IfNotPresent
          livenessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 20
            timeoutSeconds: 5
          name: agent
          ports:
            - containerPort: 9779
              name: http
          readinessProbe:
            httpGet:
              path: /healthz
              port: http
            periodSeconds: 5
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 50m
              memory: 48Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /opt/network-check
              name: program
              readOnly: true
      dnsPolicy: ClusterFirstWithHostNet
      enableServiceLinks: false
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: check-agent
      terminationGracePeriodSeconds: 5
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: check
          name: program
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 100%
    type: RollingUpdate
---
apiVersion: batch/v1
kind: CronJob
metadata:
  annotations:
    argocd.argoproj.io/ignore-healthcheck: "true"
    argocd.argoproj.io/sync-wave: "1"
  labels:
    app.kubernetes.io/component: job
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
    example.com/team: platform
  name: check
  namespace: kube-system
spec:
  concurrencyPolicy: Forbid
  failedJobsHistoryLimit: 3
  jobTemplate:
    metadata:
      labels:
        app.kubernetes.io/component: job
        app.kubernetes.io/instance: check
        app.kubernetes.io/name: network-check
    spec:
      backoffLimit: 0
      template:
        metadata:
          labels:
            app.kubernetes.io/component: job
            app.kubernetes.io/instance: check
            app.kubernetes.io/name: network-check
        spec:
          activeDeadlineSeconds: 900
          containers:
            - command:
                - node
                - /opt/network-check/job-main.js
              env:
                - name: SETTINGS
                  value: '{"revision":"502a53c887","namespace":"kube-system","agents":{"pod":"check-pod","host":"check-host"},"clusterDomain":"cluster.local","port":9779,"maxPeers":10,"intervalMs":30000,"probeTimeoutMs":2000,"families":[4],"podMtu":1440,"keyFamilies":[4],"tunnels":[],"skip":[]}'
                - name: JOB_SETTINGS
                  value: '{"timeoutMs":300000,"agentSelector":"app.kubernetes.io/name=network-check,app.kubernetes.io/instance=check,app.kubernetes.io/component!=job","rollouts":[{"namespace":"kube-system","name":"calico-node"},{"namespace":"kube-system","name":"calico-wireguard-guard"}],"transports":["UDP 4789","UDP 51820"]}'
              image: docker.io/library/node:22.23.2-alpine
              imagePullPolicy: IfNotPresent
              name: job
              resources:
                requests:
                  cpu: 50m
                  memory: 64Mi
              securityContext:
                allowPrivilegeEscalation: false
                capabilities:
                  drop:
                    - ALL
                readOnlyRootFilesystem: true
              terminationMessagePolicy: FallbackToLogsOnError
              volumeMounts:
                - mountPath: /opt/network-check
                  name: program
                  readOnly: true
          dnsPolicy: Default
          enableServiceLinks: false
          hostNetwork: true
          nodeSelector:
            kubernetes.io/os: linux
          restartPolicy: Never
          securityContext:
            runAsGroup: 65534
            runAsNonRoot: true
            runAsUser: 65534
            seccompProfile:
              type: RuntimeDefault
          serviceAccountName: check-job
          terminationGracePeriodSeconds: 5
          tolerations:
            - effect: NoSchedule
              key: node-role.kubernetes.io/control-plane
              operator: Exists
          volumes:
            - configMap:
                name: check
              name: program
  schedule: "@yearly"
  suspend: true
---
apiVersion: batch/v1
kind: Job
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "1"
  labels:
    app.kubernetes.io/component: job
    app.kubernetes.io/instance: check
    app.kubernetes.io/name: network-check
    example.com/team: platform
  name: check-d91aebf80f
  namespace: kube-system
spec:
  backoffLimit: 0
  template:
    metadata:
      labels:
        app.kubernetes.io/component: job
        app.kubernetes.io/instance: check
        app.kubernetes.io/name: network-check
    spec:
      activeDeadlineSeconds: 900
      containers:
        - command:
            - node
            - /opt/network-check/job-main.js
          env:
            - name: SETTINGS
              value: '{"revision":"502a53c887","namespace":"kube-system","agents":{"pod":"check-pod","host":"check-host"},"clusterDomain":"cluster.local","port":9779,"maxPeers":10,"intervalMs":30000,"probeTimeoutMs":2000,"families":[4],"podMtu":1440,"keyFamilies":[4],"tunnels":[],"skip":[]}'
            - name: JOB_SETTINGS
              value: '{"timeoutMs":300000,"agentSelector":"app.kubernetes.io/name=network-check,app.kubernetes.io/instance=check,app.kubernetes.io/component!=job","rollouts":[{"namespace":"kube-system","name":"calico-node"},{"namespace":"kube-system","name":"calico-wireguard-guard"}],"transports":["UDP 4789","UDP 51820"]}'
          image: docker.io/library/node:22.23.2-alpine
          imagePullPolicy: IfNotPresent
          name: job
          resources:
            requests:
              cpu: 50m
              memory: 64Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - mountPath: /opt/network-check
              name: program
              readOnly: true
      dnsPolicy: Default
      enableServiceLinks: false
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      restartPolicy: Never
      securityContext:
        runAsGroup: 65534
        runAsNonRoot: true
        runAsUser: 65534
        seccompProfile:
          type: RuntimeDefault
      serviceAccountName: check-job
      terminationGracePeriodSeconds: 5
      tolerations:
        - effect: NoSchedule
          key: node-role.kubernetes.io/control-plane
          operator: Exists
      volumes:
        - configMap:
            name: check
          name: program
