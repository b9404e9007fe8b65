--- # network.k8s.yaml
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
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/16","fd00:10:244::/56"],"serviceCidrs":["10.96.0.0/12","fd00:10:96::/112"],"nodeCidrs":["192.168.10.0/24","fd00:192:168:10::/64"]}'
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
kind: Tier
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  name: hosts
spec:
  defaultAction: Pass
  order: 100
---
apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: hosts
spec:
  ingress:
    - action: Allow
      source:
        nets:
          - 127.0.0.0/8
    - action: Allow
      source:
        nets:
          - ::1/128
    - action: Allow
      icmp:
        type: 130
      ipVersion: 6
      protocol: ICMPv6
    - action: Allow
      icmp:
        type: 131
      ipVersion: 6
      protocol: ICMPv6
    - action: Allow
      icmp:
        type: 132
      ipVersion: 6
      protocol: ICMPv6
    - action: Allow
      icmp:
        type: 133
      ipVersion: 6
      protocol: ICMPv6
    - action: Allow
      icmp:
        type: 134
      ipVersion: 6
      protocol: ICMPv6
    - action: Allow
      icmp:
        type: 135
      ipVersion: 6
      protocol: ICMPv6
    - action: Allow
      icmp:
        type: 136
      ipVersion: 6
      protocol: ICMPv6
    - action: Allow
      icmp:
        type: 143
      ipVersion: 6
      protocol: ICMPv6
    - action: Allow
      destination:
        ports:
          - 546
      metadata:
        annotations:
          purpose: DHCPv6
      protocol: UDP
      source:
        nets:
          - fe80::/10
    - action: Allow
      destination:
        ports:
          - 9099
      metadata:
        annotations:
          purpose: health probes
      protocol: TCP
      source:
        nets:
          - 192.168.10.0/24
    - action: Allow
      destination:
        ports:
          - 9099
      metadata:
        annotations:
          purpose: health probes
      protocol: TCP
      source:
        nets:
          - fd00:192:168:10::/64
    - action: Allow
      destination:
        ports:
          - 22
      metadata:
        annotations:
          purpose: SSH
      protocol: TCP
      source:
        nets:
          - 192.168.100.7/32
    - action: Allow
      destination:
        ports:
          - 179
      metadata:
        annotations:
          purpose: BGP
      protocol: TCP
      source:
        nets:
          - 192.168.0.0/22
          - 192.168.10.0/24
    - action: Allow
      destination:
        ports:
          - 179
      metadata:
        annotations:
          purpose: BGP
      protocol: TCP
      source:
        nets:
          - fd00:192:168:10::/64
    - action: Allow
      destination:
        ports:
          - 179
      metadata:
        annotations:
          purpose: BGP
      protocol: TCP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Allow
      destination:
        ports:
          - 2379
      metadata:
        annotations:
          purpose: etcd
      protocol: TCP
      source:
        nets:
          - 192.168.10.0/24
    - action: Allow
      destination:
        ports:
          - 2379
      metadata:
        annotations:
          purpose: etcd
      protocol: TCP
      source:
        nets:
          - fd00:192:168:10::/64
    - action: Allow
      destination:
        ports:
          - 2379
      metadata:
        annotations:
          purpose: etcd
      protocol: TCP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Allow
      destination:
        ports:
          - 2380
      metadata:
        annotations:
          purpose: etcd
      protocol: TCP
      source:
        nets:
          - 192.168.10.0/24
    - action: Allow
      destination:
        ports:
          - 2380
      metadata:
        annotations:
          purpose: etcd
      protocol: TCP
      source:
        nets:
          - fd00:192:168:10::/64
    - action: Allow
      destination:
        ports:
          - 2380
      metadata:
        annotations:
          purpose: etcd
      protocol: TCP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Allow
      destination:
        ports:
          - 5473
      metadata:
        annotations:
          purpose: Typha
      protocol: TCP
      source:
        nets:
          - 192.168.10.0/24
    - action: Allow
      destination:
        ports:
          - 5473
      metadata:
        annotations:
          purpose: Typha
      protocol: TCP
      source:
        nets:
          - fd00:192:168:10::/64
    - action: Allow
      destination:
        ports:
          - 5473
      metadata:
        annotations:
          purpose: Typha
      protocol: TCP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Allow
      destination:
        ports:
          - 6443
      metadata:
        annotations:
          purpose: API server
      protocol: TCP
      source:
        nets:
          - 10.244.0.0/16
          - 192.168.10.0/24
          - 192.168.100.0/24
    - action: Allow
      destination:
        ports:
          - 6443
      metadata:
        annotations:
          purpose: API server
      protocol: TCP
      source:
        nets:
          - fd00:10:244::/56
          - fd00:192:168:10::/64
    - action: Allow
      destination:
        ports:
          - 6443
      metadata:
        annotations:
          purpose: API server
      protocol: TCP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Allow
      destination:
        ports:
          - 10250
      metadata:
        annotations:
          purpose: kubelet
      protocol: TCP
      source:
        nets:
          - 10.244.0.0/16
          - 192.168.10.0/24
    - action: Allow
      destination:
        ports:
          - 10250
      metadata:
        annotations:
          purpose: kubelet
      protocol: TCP
      source:
        nets:
          - fd00:10:244::/56
          - fd00:192:168:10::/64
    - action: Allow
      destination:
        ports:
          - 10250
      metadata:
        annotations:
          purpose: kubelet
      protocol: TCP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Allow
      destination:
        ports:
          - 4789
      metadata:
        annotations:
          purpose: Calico VXLAN
      protocol: UDP
      source:
        nets:
          - 192.168.10.0/24
    - action: Allow
      destination:
        ports:
          - 4789
      metadata:
        annotations:
          purpose: Calico VXLAN
      protocol: UDP
      source:
        nets:
          - fd00:192:168:10::/64
    - action: Allow
      destination:
        ports:
          - 4789
      metadata:
        annotations:
          purpose: Calico VXLAN
      protocol: UDP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Allow
      destination:
        ports:
          - 30443
      protocol: TCP
      source:
        nets:
          - 192.168.0.0/22
    - action: Deny
  selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
  tier: hosts
  types:
    - Ingress
---
apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: hosts-pods
spec:
  egress:
    - action: Pass
      destination:
        ports:
          - 30443
      protocol: TCP
      source:
        nets:
          - 192.168.0.0/22
    - action: Deny
      destination:
        ports:
          - 22
          - 179
          - 2379
          - 2380
          - 5473
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
      protocol: TCP
    - action: Deny
      destination:
        ports:
          - 4789
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
      protocol: UDP
    - action: Pass
  namespaceSelector: all()
  selector: all()
  tier: hosts
  types:
    - Egress
---
apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: hosts-node-ports
spec:
  applyOnForward: true
  ingress:
    - action: Pass
      source:
        nets:
          - 10.244.0.0/16
          - 127.0.0.0/8
          - 192.168.10.0/24
    - action: Pass
      source:
        nets:
          - ::1/128
          - fd00:10:244::/56
          - fd00:192:168:10::/64
    - action: Pass
      destination:
        ports:
          - 30443
      protocol: TCP
      source:
        nets:
          - 192.168.0.0/22
    - action: Deny
      destination:
        notNets:
          - 10.244.0.0/16
          - 10.96.0.0/12
        ports:
          - 30000:32767
      protocol: TCP
    - action: Deny
      destination:
        notNets:
          - 10.244.0.0/16
          - 10.96.0.0/12
        ports:
          - 30000:32767
      protocol: UDP
    - action: Deny
      destination:
        notNets:
          - fd00:10:244::/56
          - fd00:10:96::/112
        ports:
          - 30000:32767
      protocol: TCP
    - action: Deny
      destination:
        notNets:
          - fd00:10:244::/56
          - fd00:10:96::/112
        ports:
          - 30000:32767
      protocol: UDP
    - action: Pass
  preDNAT: true
  selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
  tier: hosts
  types:
    - Ingress
---
apiVersion: crd.projectcalico.org/v1
kind: FelixConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: default
spec:
  failsafeInboundHostPorts:
    - port: 68
      protocol: UDP
    - net: 192.168.10.0/24
      port: 179
      protocol: TCP
    - net: fd00:192:168:10::/64
      port: 179
      protocol: TCP
    - net: 192.168.10.0/24
      port: 5473
      protocol: TCP
    - net: fd00:192:168:10::/64
      port: 5473
      protocol: TCP
    - net: 10.244.0.0/16
      port: 6443
      protocol: TCP
    - net: 192.168.10.0/24
      port: 6443
      protocol: TCP
    - net: 192.168.100.0/24
      port: 6443
      protocol: TCP
    - net: fd00:10:244::/56
      port: 6443
      protocol: TCP
    - net: fd00:192:168:10::/64
      port: 6443
      protocol: TCP
    - net: 192.168.10.0/24
      port: 2379
      protocol: TCP
    - net: fd00:192:168:10::/64
      port: 2379
      protocol: TCP
    - net: 192.168.10.0/24
      port: 2380
      protocol: TCP
    - net: fd00:192:168:10::/64
      port: 2380
      protocol: TCP
    - net: 10.244.0.0/16
      port: 10250
      protocol: TCP
    - net: 192.168.10.0/24
      port: 10250
      protocol: TCP
    - net: fd00:10:244::/56
      port: 10250
      protocol: TCP
    - net: fd00:192:168:10::/64
      port: 10250
      protocol: TCP
    - net: 192.168.100.7/32
      port: 22
      protocol: TCP
  logSeverityScreen: Info
  reportingInterval: 0s
  usageReportingEnabled: false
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
      hostEndpoint:
        autoCreate: Enabled
        createDefaultHostEndpoint: Enabled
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
apiVersion: crd.projectcalico.org/v1
kind: IPPool
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: default-ipv6-ippool
spec:
  allowedUses:
    - Workload
    - Tunnel
  assignmentMode: Automatic
  blockSize: 122
  cidr: fd00:10:244::/56
  ipipMode: Never
  natOutgoing: true
  nodeSelector: all()
  vxlanMode: Always
---
apiVersion: crd.projectcalico.org/v1
kind: BGPConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: default
spec:
  asNumber: 64512
  logSeverityScreen: Info
---
apiVersion: crd.projectcalico.org/v1
kind: BGPPeer
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: tor
spec:
  asNumber: 64513
  peerIP: 192.168.0.1
---
apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: default-deny
spec:
  egress:
    - action: Allow
      destination:
        namespaceSelector: projectcalico.org/name == 'kube-system'
        ports:
          - 53
        selector: k8s-app == 'kube-dns'
      protocol: UDP
    - action: Allow
      destination:
        namespaceSelector: projectcalico.org/name == 'kube-system'
        ports:
          - 53
        selector: k8s-app == 'kube-dns'
      protocol: TCP
    - action: Allow
      destination:
        services:
          name: kube-dns
          namespace: kube-system
      protocol: UDP
  namespaceSelector: projectcalico.org/name not in {'kube-system'}
  selector: all()
  tier: default
  types:
    - Ingress
    - Egress
---
apiVersion: crd.projectcalico.org/v1
kind: Tier
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  name: security
spec:
  defaultAction: Pass
  order: 500
---
apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkSet
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  labels:
    cdk8s-netfabric/network-set: management
  name: management
spec:
  nets:
    - 192.168.200.0/24
    - fd00:192:168:200::/64
---
apiVersion: crd.projectcalico.org/v1
kind: GlobalNetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: no-management
spec:
  egress:
    - action: Deny
      destination:
        namespaceSelector: global()
        selector: cdk8s-netfabric/network-set == 'management'
  namespaceSelector: all()
  selector: all()
  tier: security
  types:
    - Egress
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  name: calico-config
  namespace: kube-system
data:
  calico_backend: bird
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
          "mtu": 0,
          "ipam": {
            "type": "calico-ipam",
            "assign_ipv4": "true",
            "assign_ipv6": "true"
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
  kubernetes_service_host: 192.168.10.10
  kubernetes_service_port: "6443"
  typha_service_name: none
  veth_mtu: "0"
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
        cdk8s-netfabric/config-hash: 19d94f731e33b8795d9376b4bf4800523353020c8298d49314ac237a8379ab74
      labels:
        k8s-app: calico-node
    spec:
      containers:
        - env:
            - name: KUBERNETES_SERVICE_HOST
              valueFrom:
                configMapKeyRef:
                  key: kubernetes_service_host
                  name: calico-config
            - name: KUBERNETES_SERVICE_PORT
              valueFrom:
                configMapKeyRef:
                  key: kubernetes_service_port
                  name: calico-config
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
              value: "true"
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
            - name: FELIX_VXLANMTUV6
              valueFrom:
                configMapKeyRef:
                  key: veth_mtu
                  name: calico-config
            - name: FELIX_WIREGUARDMTUV6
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
            - name: IP6
              value: autodetect
            - name: IP6_AUTODETECTION_METHOD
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
                - -bird-live
                - -bird6-live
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
                - -bird-ready
                - -bird6-ready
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
            - /opt/cni/bin/install
          env:
            - name: KUBERNETES_SERVICE_HOST
              valueFrom:
                configMapKeyRef:
                  key: kubernetes_service_host
                  name: calico-config
            - name: KUBERNETES_SERVICE_PORT
              valueFrom:
                configMapKeyRef:
                  key: kubernetes_service_port
                  name: calico-config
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
