--- # network.k8s.yaml
apiVersion: crd.projectcalico.org/v1
kind: FelixConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: default
spec:
  wireguardEnabled: true
---
apiVersion: crd.projectcalico.org/v1
kind: FelixConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: canaries
spec:
  logSeverityScreen: Debug
  nodeSelector: has(canary)
---
apiVersion: crd.projectcalico.org/v1
kind: IPPool
metadata:
  annotations:
    argocd.argoproj.io/sync-options: Prune=false,Delete=false
    argocd.argoproj.io/sync-wave: "-1"
    kustomize.toolkit.fluxcd.io/prune: disabled
  name: routable
spec:
  allowedUses:
    - Workload
    - Tunnel
  assignmentMode: Manual
  blockSize: 26
  cidr: 10.245.0.0/20
  ipipMode: Never
  natOutgoing: false
  nodeSelector: all()
  vxlanMode: Never
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: calico-bgp-password-core
  namespace: calico-system
rules:
  - apiGroups:
      - ""
    resourceNames:
      - bgp
    resources:
      - secrets
    verbs:
      - get
      - list
      - watch
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: calico-bgp-password-core
  namespace: calico-system
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: calico-bgp-password-core
subjects:
  - kind: ServiceAccount
    name: calico-node
    namespace: calico-system
---
apiVersion: crd.projectcalico.org/v1
kind: BGPPeer
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: core
spec:
  asNumber: 64513
  password:
    secretKeyRef:
      key: core
      name: bgp
  peerIP: 192.168.0.1
