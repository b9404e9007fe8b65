--- # shop.k8s.yaml
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
  namespace: shop
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 2
  selector:
    matchLabels:
      cdk8s.io/metadata.addr: shop-web-c80b2a96
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cdk8s.io/metadata.addr: shop-web-c80b2a96
    spec:
      automountServiceAccountToken: false
      containers:
        - image: registry.example.com/shop/web:1.0
          imagePullPolicy: Always
          name: main
          ports:
            - containerPort: 8080
          resources:
            limits:
              cpu: 1500m
              memory: 2048Mi
            requests:
              cpu: 1000m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            privileged: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
          startupProbe:
            failureThreshold: 3
            tcpSocket:
              port: 8080
      dnsPolicy: ClusterFirst
      hostNetwork: false
      restartPolicy: Always
      securityContext:
        fsGroupChangePolicy: Always
        runAsNonRoot: true
      setHostnameAsFQDN: false
      terminationGracePeriodSeconds: 30
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: api
  namespace: shop
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 2
  selector:
    matchLabels:
      cdk8s.io/metadata.addr: shop-api-c8fa48f5
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cdk8s.io/metadata.addr: shop-api-c8fa48f5
    spec:
      automountServiceAccountToken: false
      containers:
        - image: registry.example.com/shop/api:1.0
          imagePullPolicy: Always
          name: main
          ports:
            - containerPort: 8080
          resources:
            limits:
              cpu: 1500m
              memory: 2048Mi
            requests:
              cpu: 1000m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            privileged: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
          startupProbe:
            failureThreshold: 3
            tcpSocket:
              port: 8080
      dnsPolicy: ClusterFirst
      hostNetwork: false
      restartPolicy: Always
      securityContext:
        fsGroupChangePolicy: Always
        runAsNonRoot: true
      setHostnameAsFQDN: false
      terminationGracePeriodSeconds: 30
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: db
  namespace: shop
spec:
  minReadySeconds: 0
  progressDeadlineSeconds: 600
  replicas: 2
  selector:
    matchLabels:
      cdk8s.io/metadata.addr: shop-db-c8b8558a
  strategy:
    rollingUpdate:
      maxSurge: 25%
      maxUnavailable: 25%
    type: RollingUpdate
  template:
    metadata:
      labels:
        cdk8s.io/metadata.addr: shop-db-c8b8558a
    spec:
      automountServiceAccountToken: false
      containers:
        - image: registry.example.com/shop/db:1.0
          imagePullPolicy: Always
          name: main
          ports:
            - containerPort: 5432
          resources:
            limits:
              cpu: 1500m
              memory: 2048Mi
            requests:
              cpu: 1000m
              memory: 512Mi
          securityContext:
            allowPrivilegeEscalation: false
            privileged: false
            readOnlyRootFilesystem: true
            runAsNonRoot: true
          startupProbe:
            failureThreshold: 3
            tcpSocket:
              port: 5432
      dnsPolicy: ClusterFirst
      hostNetwork: false
      restartPolicy: Always
      securityContext:
        fsGroupChangePolicy: Always
        runAsNonRoot: true
      setHostnameAsFQDN: false
      terminationGracePeriodSeconds: 30
---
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
kind: NetworkPolicy
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-2"
  name: web-policy
  namespace: shop
spec:
  egress:
    - action: Allow
      destination:
        namespaceSelector: projectcalico.org/name == 'shop'
        ports:
          - 8080
        selector: cdk8s.io/metadata.addr == 'shop-api-c8fa48f5'
      protocol: TCP
  ingress:
    - action: Allow
      destination:
        ports:
          - 8080
      protocol: TCP
  selector: cdk8s.io/metadata.addr == 'shop-web-c80b2a96'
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
  name: api-policy
  namespace: shop
spec:
  egress:
    - action: Allow
      destination:
        namespaceSelector: projectcalico.org/name == 'shop'
        ports:
          - 5432
        selector: cdk8s.io/metadata.addr == 'shop-db-c8b8558a'
      protocol: TCP
  ingress:
    - action: Allow
      destination:
        ports:
          - 8080
      protocol: TCP
      source:
        namespaceSelector: projectcalico.org/name == 'shop'
        selector: cdk8s.io/metadata.addr == 'shop-web-c80b2a96'
  selector: cdk8s.io/metadata.addr == 'shop-api-c8fa48f5'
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
  name: db-policy
  namespace: shop
spec:
  ingress:
    - action: Allow
      destination:
        ports:
          - 5432
      protocol: TCP
      source:
        namespaceSelector: projectcalico.org/name == 'shop'
        selector: cdk8s.io/metadata.addr == 'shop-api-c8fa48f5'
  selector: cdk8s.io/metadata.addr == 'shop-db-c8b8558a'
  tier: default
  types:
    - Ingress
