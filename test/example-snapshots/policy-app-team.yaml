--- # shop.k8s.yaml
apiVersion: crd.projectcalico.org/v1
kind: NetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: default-deny
  namespace: shop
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
  selector: all()
  tier: default
  types:
    - Ingress
    - Egress
---
apiVersion: crd.projectcalico.org/v1
kind: NetworkSet
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-3"
  labels:
    cdk8s-netfabric/network-set: payments
  name: payments
  namespace: shop
spec:
  nets:
    - 203.0.113.0/28
    - 2001:db8:7::/48
---
apiVersion: crd.projectcalico.org/v1
kind: NetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
    cdk8s-netfabric/facts: '{"calicoVersion":"3.32"}'
  name: api
  namespace: shop
spec:
  egress:
    - action: Allow
      destination:
        ports:
          - 5432
        selector: app == 'db'
      protocol: TCP
    - action: Allow
      destination:
        namespaceSelector: projectcalico.org/name == 'shop'
        ports:
          - 443
        selector: cdk8s-netfabric/network-set == 'payments'
      protocol: TCP
  ingress:
    - action: Allow
      destination:
        ports:
          - http
      protocol: TCP
      source:
        namespaceSelector: projectcalico.org/name == 'ingress'
  selector: app == 'api'
  tier: default
  types:
    - Ingress
    - Egress
---
apiVersion: crd.projectcalico.org/v1
kind: NetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: db
  namespace: shop
spec:
  ingress:
    - action: Allow
      destination:
        ports:
          - 5432
      protocol: TCP
      source:
        selector: app == 'api'
        serviceAccounts:
          names:
            - api
  selector: app == 'db'
  tier: data
  types:
    - Ingress
