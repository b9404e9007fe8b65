--- # monitoring.k8s.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    app.kubernetes.io/name: netfabric-tunnel-exporter
  name: netfabric-tunnel-exporter
  namespace: kube-system
data:
  metrics.js: |
    // Turns the samples of sample.sh into Prometheus metrics. The number of series does not grow with the peers.
    'use strict';

    /** WireGuard uses no session for longer than this, so a node with an older handshake cannot send. */
    const SESSION_SECONDS = 180;
    const MAX_NAMED_PEERS = 5;
    const IFF_UP = 1;
    const DIRECTION_OF_CHAIN = { postrouting: 'egress', input: 'ingress', prerouting: 'ingress' };

    const FAMILIES = {
      netfabric_wireguard_up: ['gauge', 'Whether the interface exists, is up and has a key.'],
      netfabric_wireguard_peers: ['gauge', 'The peers of the interface.'],
      netfabric_wireguard_stale_peers: ['gauge', 'The peers that this node sends to, and has no current handshake with.'],
      netfabric_wireguard_peer_stale: ['gauge', 'Names up to five of the stale peers, by the address of their endpoint.'],
      netfabric_wireguard_sent_bytes_total: ['counter', 'Bytes sent to all peers.'],
      netfabric_wireguard_received_bytes_total: ['counter', 'Bytes received from all peers.'],
      netfabric_guard_up: ['gauge', "Whether the guard's nftables rules are in force."],
      netfabric_guard_dropped_packets_total: ['counter', 'Packets that the guard kept from going around the tunnel.'],
    };

    /**
     * @typedef {{ address: string, handshake: number, received: number, sent: number }} Peer
     * @typedef {{ isUp: boolean, hasKey: boolean, peers: Map<string, Peer> }} Interface
     * @typedef {{ time: number, interfaces: Map<string, Interface>, guards: Map<string, Map<string, number>> }} Sample
     * @typedef {{ interfaces: string[], guardTables: string[], optional: string[] }} Watched
     */

    /** @type {(text: string) => Sample} */
    function parseSample(text) {
      const sample = { time: 0, interfaces: new Map(), guards: new Map() };
      let device, dropsByDirection, direction;
      for (const line of text.split('\n')) {
        const [keyword, ...words] = line.trim().split(' ');
        const dropRule = /\bcounter packets (\d+) bytes \d+ drop\b/.exec(line);
        if (keyword === 'time') {
          sample.time = Number(words[0]);
        } else if (keyword === 'interface') {
          device = { isUp: (Number(words[1]) & IFF_UP) !== 0, hasKey: false, peers: new Map() };
          sample.interfaces.set(words[0], device);
        } else if (keyword === 'public-key') {
          device.hasKey = words[0] !== '(none)';
        } else if (keyword === 'peer') {
          const [key, endpoint, ...numbers] = words;
          const [handshake, received, sent] = numbers.map(Number);
          device.peers.set(key, { address: endpoint.replace(/^\[|\]?:\d+$/g, ''), handshake, received, sent });
        } else if (keyword === 'table') {
          dropsByDirection = new Map();
          sample.guards.set(words[1], dropsByDirection);
        } else if (keyword === 'chain') {
          direction = DIRECTION_OF_CHAIN[words[0]] ?? words[0];
        } else if (dropRule) {
          dropsByDirection.set(direction, (dropsByDirection.get(direction) ?? 0) + Number(dropRule[1]));
        }
      }
      return sample;
    }

    /** A peer's counters start again when the peer is added again. */
    function increase(before = 0, now) {
      return now >= before ? now - before : now;
    }

    class TunnelMetrics {
      /** @param {Watched} watched a name in `optional` has series only while the node has it */
      constructor(watched) {
        this.watched = watched;
        /** @type {Sample | undefined} */
        this.sample = undefined;
        // Totals are kept here, since the sum over the peers would fall whenever a node leaves.
        this.states = new Map(watched.interfaces.map((name) => [name, { sent: 0, received: 0, staleAddresses: [] }]));
      }

      /** Takes in a sample, unless it is the one before. */
      update(text) {
        const previous = this.sample;
        const sample = parseSample(text);
        if (sample.time === previous?.time) return;
        this.sample = sample;
        for (const [name, state] of this.states) {
          const earlierPeers = previous?.interfaces.get(name)?.peers;
          state.staleAddresses = [];
          for (const [key, peer] of sample.interfaces.get(name)?.peers ?? []) {
            const earlier = earlierPeers?.get(key);
            const sent = increase(earlier?.sent, peer.sent);
            state.sent += sent;
            state.received += increase(earlier?.received, peer.received);
            // The handshake of an idle peer ages too, and that is no fault.
            const isSending = previous !== undefined && sent > 0;
            if (isSending && sample.time - peer.handshake > SESSION_SECONDS) state.staleAddresses.push(peer.address);
          }
        }
      }

      /** The last sample in Prometheus's text format. */
      render() {
        const { interfaces, guardTables } = this.watched;
        const series = [
          ...interfaces.flatMap((name) => this.interfaceSeries(name)),
          ...guardTables.flatMap((name) => this.guardSeries(name)),
        ];
        const lines = Object.entries(FAMILIES).flatMap(([family, [type, help]]) => [
          `# HELP ${family} ${help}`,
          `# TYPE ${family} ${type}`,
          ...series.filter(([name]) => name === family).map(formatSeries),
        ]);
        return `${lines.join('\n')}\n`;
      }

      interfaceSeries(name) {
        const device = this.sample.interfaces.get(name);
        if (!device && this.watched.optional.includes(name)) return [];
        const { sent, received, staleAddresses } = this.states.get(name);
        // In sorted order all nodes name the same peers, so that a wide fault makes few alerts.
        const namedPeers = [...new Set(staleAddresses)].sort().slice(0, MAX_NAMED_PEERS);
        const labels = { interface: name };
        return [
          ['netfabric_wireguard_up', labels, device?.isUp && device.hasKey ? 1 : 0],
          ['netfabric_wireguard_peers', labels, device?.peers.size ?? 0],
          ['netfabric_wireguard_stale_peers', labels, staleAddresses.length],
          ...namedPeers.map((peer) => ['netfabric_wireguard_peer_stale', { ...labels, peer }, 1]),
          ['netfabric_wireguard_sent_bytes_total', labels, sent],
          ['netfabric_wireguard_received_bytes_total', labels, received],
        ];
      }

      guardSeries(table) {
        if (!this.sample.guards.has(table) && this.watched.optional.includes(table)) return [];
        // A flushed table still exists, but has no rule.
        const drops = [...(this.sample.guards.get(table) ?? [])];
        return [
          ['netfabric_guard_up', { table }, drops.length > 0 ? 1 : 0],
          ...drops.map(([direction, packets]) => ['netfabric_guard_dropped_packets_total', { table, direction }, packets]),
        ];
      }
    }

    function formatSeries([name, labels, value]) {
      const pairs = Object.entries(labels).map(([key, text]) => `${key}=${JSON.stringify(text)}`);
      return `${name}{${pairs.join(',')}} ${value}`;
    }

    module.exports = { TunnelMetrics };
  sample.sh: |
    #!/bin/bash
    # Writes down the state of this node's WireGuard interfaces and guards, for serve.js. It changes nothing on the node.
    #   INTERFACES    the WireGuard interfaces
    #   GUARD_TABLES  the guards' nftables tables
    #   SAMPLE_FILE   where to write
    set -u
    # As process 1, the shell would ignore the signal.
    trap 'exit 0' TERM INT

    # Longer than the 5 seconds after which WireGuard repeats a handshake, so that each sample shows a node that is trying.
    readonly interval=10

    sample_interface() {
      local flags
      read -r flags 2>/dev/null <"/sys/class/net/$1/flags" || return 0
      echo "interface $1 $flags"
      # Only the columns without the private and pre-shared keys. A stopped wireguard-go would never answer.
      timeout 5 wg show "$1" dump | awk 'NR == 1 { print "public-key", $2 } NR > 1 { print "peer", $1, $3, $5, $6, $7 }'
    }

    sample() {
      local name
      printf 'time %(%s)T\n' -1
      for name in ${INTERFACES:-}; do sample_interface "$name"; done
      for name in ${GUARD_TABLES:-}; do nft list table inet "$name" 2>/dev/null; done
    }

    while :; do
      sample >"$SAMPLE_FILE.new"
      mv "$SAMPLE_FILE.new" "$SAMPLE_FILE"
      sleep "$interval" &
      wait $!
    done
  serve.js: |
    // Serves the metrics of this node's tunnels and guards. It has no privilege, and reads only what sample.sh writes.
    //   ADDRESS, PORT   where to listen
    //   OPTIONAL        the names among INTERFACES and GUARD_TABLES that some nodes rightly lack
    // sample.sh describes the other variables.
    'use strict';
    const { readFileSync, statSync } = require('node:fs');
    const { createServer } = require('node:http');
    const { TunnelMetrics } = require('./metrics.js');

    const POLL_MS = 1000;
    const MAX_SAMPLE_AGE_SECONDS = 60;

    const { ADDRESS, PORT, SAMPLE_FILE } = process.env;
    const namesIn = (variable) => (process.env[variable] ?? '').split(' ').filter(Boolean);
    const metrics = new TunnelMetrics({
      interfaces: namesIn('INTERFACES'),
      guardTables: namesIn('GUARD_TABLES'),
      optional: namesIn('OPTIONAL'),
    });

    let readVersion;
    function readNewSample() {
      const version = statSync(SAMPLE_FILE, { throwIfNoEntry: false })?.mtimeMs;
      if (version === undefined || version === readVersion) return;
      readVersion = version;
      metrics.update(readFileSync(SAMPLE_FILE, 'utf8'));
    }

    function answer(path) {
      if (path !== '/metrics') return [404, 'the metrics are at /metrics\n'];
      // Old figures would hide a fault, while a failed scrape raises an alert.
      const age = Date.now() / 1000 - (metrics.sample?.time ?? 0);
      if (age > MAX_SAMPLE_AGE_SECONDS) return [503, 'no recent sample; see the log of the container "sampler"\n'];
      return [200, metrics.render()];
    }

    const server = createServer({ requestTimeout: 10_000, headersTimeout: 10_000 }, (request, response) => {
      const [status, body] = answer(request.url.split('?')[0]);
      response.writeHead(status, { 'Content-Type': 'text/plain; version=0.0.4' }).end(body);
    });
    server.maxConnections = 256;

    // As process 1, Node would ignore the signal.
    process.on('SIGTERM', () => process.exit(0));
    readNewSample();
    setInterval(readNewSample, POLL_MS);
    server.listen(Number(PORT), ADDRESS);
---
apiVersion: apps/v1
kind: DaemonSet
metadata:
  labels:
    app.kubernetes.io/name: netfabric-tunnel-exporter
  name: netfabric-tunnel-exporter
  namespace: kube-system
spec:
  selector:
    matchLabels:
      app.kubernetes.io/name: netfabric-tunnel-exporter
  template:
    metadata:
      annotations:
        cdk8s-netfabric/config-hash: 3369e46c31b7862501338ca431d1dbda1065b4a8e680cf69c78f2e44c8d5e2e4
        prometheus.io/port: "9778"
        prometheus.io/scrape: "true"
      labels:
        app.kubernetes.io/name: netfabric-tunnel-exporter
    spec:
      automountServiceAccountToken: false
      containers:
        - command:
            - node
            - --max-old-space-size=40
            - --max-semi-space-size=1
            - /etc/exporter/serve.js
          env:
            - name: ADDRESS
              valueFrom:
                fieldRef:
                  fieldPath: status.podIP
            - name: PORT
              value: "9778"
            - name: INTERFACES
              value: wireguard.cali
            - name: GUARD_TABLES
              value: netfabric-calico
            - name: SAMPLE_FILE
              value: /run/exporter/sample
          image: docker.io/library/node:22.23.2-alpine
          imagePullPolicy: IfNotPresent
          name: server
          ports:
            - containerPort: 9778
              name: metrics
              protocol: TCP
          readinessProbe:
            httpGet:
              path: /metrics
              port: metrics
            periodSeconds: 10
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 10m
              memory: 48Mi
          securityContext:
            allowPrivilegeEscalation: false
            capabilities:
              drop:
                - ALL
            readOnlyRootFilesystem: true
            runAsGroup: 65534
            runAsNonRoot: true
            runAsUser: 65534
          volumeMounts:
            - mountPath: /etc/exporter
              name: scripts
              readOnly: true
            - mountPath: /run/exporter
              name: samples
              readOnly: true
        - command:
            - bash
            - /etc/exporter/sample.sh
          env:
            - name: INTERFACES
              value: wireguard.cali
            - name: GUARD_TABLES
              value: netfabric-calico
            - name: SAMPLE_FILE
              value: /run/exporter/sample
          image: ghcr.io/linuxserver/wireguard:1.0.20250521-r1-ls110
          imagePullPolicy: IfNotPresent
          name: sampler
          resources:
            requests:
              cpu: 5m
              memory: 8Mi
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
            - mountPath: /etc/exporter
              name: scripts
              readOnly: true
            - mountPath: /run/exporter
              name: samples
      dnsPolicy: Default
      enableServiceLinks: false
      hostNetwork: true
      nodeSelector:
        kubernetes.io/os: linux
      securityContext:
        seccompProfile:
          type: RuntimeDefault
      terminationGracePeriodSeconds: 5
      tolerations:
        - operator: Exists
      volumes:
        - configMap:
            name: netfabric-tunnel-exporter
          name: scripts
        - emptyDir:
            medium: Memory
          name: samples
  updateStrategy:
    rollingUpdate:
      maxUnavailable: 100%
    type: RollingUpdate
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  labels:
    release: kube-prometheus-stack
  name: netfabric-felix
  namespace: monitoring
spec:
  namespaceSelector:
    matchNames:
      - kube-system
  podMetricsEndpoints:
    - interval: 30s
      metricRelabelings:
        - action: drop
          regex: wireguard_(latest_handshake_seconds|bytes_sent|bytes_rcvd)
          sourceLabels:
            - __name__
      path: /metrics
      port: metrics
      relabelings:
        - action: replace
          replacement: netfabric/felix
          targetLabel: job
        - action: replace
          sourceLabels:
            - __meta_kubernetes_pod_node_name
          targetLabel: node
  selector:
    matchExpressions:
      - key: k8s-app
        operator: In
        values:
          - calico-node
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  labels:
    release: kube-prometheus-stack
  name: netfabric-kube-controllers
  namespace: monitoring
spec:
  namespaceSelector:
    matchNames:
      - kube-system
  podMetricsEndpoints:
    - interval: 30s
      path: /metrics
      port: metrics
      relabelings:
        - action: replace
          replacement: netfabric/kube-controllers
          targetLabel: job
  selector:
    matchExpressions:
      - key: k8s-app
        operator: In
        values:
          - calico-kube-controllers
---
apiVersion: monitoring.coreos.com/v1
kind: PodMonitor
metadata:
  labels:
    release: kube-prometheus-stack
  name: netfabric-tunnel-exporter
  namespace: monitoring
spec:
  namespaceSelector:
    matchNames:
      - kube-system
  podMetricsEndpoints:
    - interval: 30s
      path: /metrics
      port: metrics
      relabelings:
        - action: replace
          replacement: netfabric/tunnel-exporter
          targetLabel: job
        - action: replace
          sourceLabels:
            - __meta_kubernetes_pod_node_name
          targetLabel: node
  selector:
    matchExpressions:
      - key: app.kubernetes.io/name
        operator: In
        values:
          - netfabric-tunnel-exporter
---
apiVersion: monitoring.coreos.com/v1
kind: PrometheusRule
metadata:
  labels:
    release: kube-prometheus-stack
  name: netfabric
  namespace: monitoring
spec:
  groups:
    - name: netfabric
      rules:
        - alert: NetfabricNodeNotEncrypting
          annotations:
            description: "{{ $labels.interface }} on {{ $labels.node }} is missing, down or without a key, so its traffic to other nodes is stopped, or goes in clear if you allowed that. Read the log of the network pods on that node."
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabricnodenotencrypting"
            summary: Node {{ $labels.node }} is not encrypting.
          expr: max by (node, interface) (netfabric_wireguard_up{job="netfabric/tunnel-exporter"}) == 0
          for: 120s
          labels:
            severity: critical
        - alert: NetfabricHandshakeStale
          annotations:
            description: "{{ $value }} node(s) send to {{ $labels.peer }} over {{ $labels.interface }} and get no handshake. Check that the node with that address is up, and that no firewall drops WireGuard's UDP port."
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabrichandshakestale"
            summary: The WireGuard tunnel to {{ $labels.peer }} is down.
          expr: count by (interface, peer) (netfabric_wireguard_peer_stale{job="netfabric/tunnel-exporter"})
          for: 2m
          labels:
            severity: critical
        - alert: NetfabricGuardMissing
          annotations:
            description: The nftables table {{ $labels.table }} is missing or empty on {{ $labels.node }}, so a fault could send traffic in clear. Restart the network pods on that node, and find what flushes its rules.
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabricguardmissing"
            summary: Node {{ $labels.node }} has lost its guard.
          expr: max by (node, table) (netfabric_guard_up{job="netfabric/tunnel-exporter"}) == 0
          for: 5m
          labels:
            severity: critical
        - alert: NetfabricGuardDropping
          annotations:
            description: '{{ $labels.table }} on {{ $labels.node }} drops {{ printf "%.1f" $value }} packets a second that would go around the tunnel. Look for a node that is not encrypting, or a route that bypasses the tunnel.'
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabricguarddropping"
            summary: The guard on {{ $labels.node }} is dropping traffic.
          expr: sum by (node, table) (rate(netfabric_guard_dropped_packets_total{job="netfabric/tunnel-exporter"}[5m])) > 1
          for: 5m
          labels:
            severity: warning
        - alert: NetfabricPoolRunningOut
          annotations:
            description: "{{ $value | humanizePercentage }} of the {{ $labels.of }} of {{ $labels.ippool }} are in use. Add addresses before new pods or nodes get none."
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabricpoolrunningout"
            summary: The pool {{ $labels.ippool }} is running out of {{ $labels.of }}.
          expr: |-
            label_replace(sum by (ippool) (ipam_allocations_in_use{job="netfabric/kube-controllers"}) / max by (ippool) (ipam_ippool_size{job="netfabric/kube-controllers"}), "of", "addresses", "", "") > 0.7
            or label_replace(sum by (ippool) (ipam_blocks{job="netfabric/kube-controllers", ippool="default-ipv4-ippool"}) / 1024, "of", "blocks", "", "") > 0.7
          for: 15m
          labels:
            severity: warning
        - alert: NetfabricFelixOutOfSync
          annotations:
            description: Felix on {{ $labels.node }} has not read the datastore, so new pods and policies do not take effect there. Check that its calico-node pod reaches Typha or the API server.
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabricfelixoutofsync"
            summary: Felix on {{ $labels.node }} is out of sync.
          expr: max by (node) (felix_resync_state{job="netfabric/felix"}) != 3
          for: 10m
          labels:
            severity: critical
        - alert: NetfabricFelixFailing
          annotations:
            description: Felix keeps failing to update the rules or routes of {{ $labels.node }}, so its policy may be out of date. Read the warnings in the log of its calico-node pod.
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabricfelixfailing"
            summary: Felix cannot program {{ $labels.node }}.
          expr: sum by (node) (rate(felix_int_dataplane_failures{job="netfabric/felix"}[5m])) > 0
          for: 10m
          labels:
            severity: critical
        - alert: NetfabricAgentMissing
          annotations:
            description: Run "kubectl -n {{ $labels.namespace }} get pods -o wide", and describe the pods of {{ $labels.daemonset }} that are not ready.
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabricagentmissing"
            summary: "{{ $labels.daemonset }} is not ready on {{ $value }} node(s)."
          expr: max by (namespace, daemonset) (kube_daemonset_status_desired_number_scheduled{namespace="kube-system", daemonset=~"calico-node|calico-wireguard-guard|netfabric-tunnel-exporter"}) - max by (namespace, daemonset) (kube_daemonset_status_number_available{namespace="kube-system", daemonset=~"calico-node|calico-wireguard-guard|netfabric-tunnel-exporter"}) > 0
          for: 15m
          labels:
            severity: warning
        - alert: NetfabricTargetDown
          annotations:
            description: Some of its pods do not answer, or none was found, so its other alerts cannot fire. Look for {{ $labels.job }} on Prometheus' Targets page.
            runbook: "cdk8s-netfabric: docs/monitoring.md#netfabrictargetdown"
            summary: Prometheus gets no metrics from {{ $labels.job }}{{ with $labels.vpn }} of {{ . }}{{ end }}.
          expr: |-
            count by (job, namespace, vpn) (up{job=~"netfabric/.+"} == 0)
            or absent(up{job="netfabric/tunnel-exporter"})
            or absent(up{job="netfabric/felix"})
            or absent(up{job="netfabric/kube-controllers"})
          for: 10m
          labels:
            severity: warning
---
apiVersion: v1
kind: ConfigMap
metadata:
  annotations:
    kustomize.toolkit.fluxcd.io/substitute: disabled
  labels:
    grafana_dashboard: "1"
  name: netfabric-dashboard
  namespace: monitoring
data:
  netfabric.json: |
    {
     "uid": "netfabric",
     "title": "Cluster network",
     "tags": [
      "netfabric"
     ],
     "schemaVersion": 39,
     "time": {
      "from": "now-3h",
      "to": "now"
     },
     "refresh": "1m",
     "graphTooltip": 1,
     "templating": {
      "list": [
       {
        "type": "datasource",
        "name": "datasource",
        "label": "Data source",
        "query": "prometheus"
       }
      ]
     },
     "panels": [
      {
       "id": 1,
       "type": "row",
       "title": "Overview",
       "collapsed": false,
       "panels": [],
       "gridPos": {
        "x": 0,
        "y": 0,
        "w": 24,
        "h": 1
       }
      },
      {
       "id": 2,
       "type": "stat",
       "title": "Firing alerts",
       "gridPos": {
        "x": 0,
        "y": 1,
        "w": 6,
        "h": 4
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "short",
         "thresholds": {
          "mode": "absolute",
          "steps": [
           {
            "color": "green",
            "value": null
           },
           {
            "color": "red",
            "value": 1
           }
          ]
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "count(ALERTS{alertname=~\"Netfabric.+\", alertstate=\"firing\"}) or vector(0)",
         "legendFormat": "Firing alerts",
         "instant": true,
         "range": false
        }
       ]
      },
      {
       "id": 3,
       "type": "stat",
       "title": "Targets down",
       "gridPos": {
        "x": 6,
        "y": 1,
        "w": 6,
        "h": 4
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "short",
         "thresholds": {
          "mode": "absolute",
          "steps": [
           {
            "color": "green",
            "value": null
           },
           {
            "color": "red",
            "value": 1
           }
          ]
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "sum(up{job=~\"netfabric/.+\"} == bool 0)",
         "legendFormat": "Targets down",
         "instant": true,
         "range": false
        }
       ]
      },
      {
       "id": 4,
       "type": "stat",
       "title": "Nodes not encrypting",
       "gridPos": {
        "x": 12,
        "y": 1,
        "w": 6,
        "h": 4
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "short",
         "thresholds": {
          "mode": "absolute",
          "steps": [
           {
            "color": "green",
            "value": null
           },
           {
            "color": "red",
            "value": 1
           }
          ]
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "sum(min by (node) (netfabric_wireguard_up{job=\"netfabric/tunnel-exporter\"}) == bool 0)",
         "legendFormat": "Nodes not encrypting",
         "instant": true,
         "range": false
        }
       ]
      },
      {
       "id": 5,
       "type": "stat",
       "title": "Agents not ready",
       "gridPos": {
        "x": 18,
        "y": 1,
        "w": 6,
        "h": 4
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "short",
         "thresholds": {
          "mode": "absolute",
          "steps": [
           {
            "color": "green",
            "value": null
           },
           {
            "color": "red",
            "value": 1
           }
          ]
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "sum(max by (namespace, daemonset) (kube_daemonset_status_desired_number_scheduled{namespace=\"kube-system\", daemonset=~\"calico-node|calico-wireguard-guard|netfabric-tunnel-exporter\"}) - max by (namespace, daemonset) (kube_daemonset_status_number_available{namespace=\"kube-system\", daemonset=~\"calico-node|calico-wireguard-guard|netfabric-tunnel-exporter\"}))",
         "legendFormat": "Agents not ready",
         "instant": true,
         "range": false
        }
       ]
      },
      {
       "id": 6,
       "type": "row",
       "title": "Encryption",
       "collapsed": false,
       "panels": [],
       "gridPos": {
        "x": 0,
        "y": 5,
        "w": 24,
        "h": 1
       }
      },
      {
       "id": 7,
       "type": "timeseries",
       "title": "Encrypted traffic",
       "gridPos": {
        "x": 0,
        "y": 6,
        "w": 12,
        "h": 8
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "Bps",
         "custom": {
          "axisSoftMin": 0
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "sum by (interface) (rate(netfabric_wireguard_sent_bytes_total{job=\"netfabric/tunnel-exporter\"}[5m]))",
         "legendFormat": "{{interface}} sent",
         "instant": false,
         "range": true
        },
        {
         "refId": "Q2",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "sum by (interface) (rate(netfabric_wireguard_received_bytes_total{job=\"netfabric/tunnel-exporter\"}[5m]))",
         "legendFormat": "{{interface}} received",
         "instant": false,
         "range": true
        }
       ]
      },
      {
       "id": 8,
       "type": "timeseries",
       "title": "Peers without a handshake, by node",
       "gridPos": {
        "x": 12,
        "y": 6,
        "w": 12,
        "h": 8
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "short",
         "custom": {
          "axisSoftMin": 0
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "topk(10, sum by (node) (netfabric_wireguard_stale_peers{job=\"netfabric/tunnel-exporter\"}))",
         "legendFormat": "{{node}}",
         "instant": false,
         "range": true
        }
       ]
      },
      {
       "id": 9,
       "type": "timeseries",
       "title": "Peers of one node",
       "gridPos": {
        "x": 0,
        "y": 14,
        "w": 12,
        "h": 8
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "short",
         "custom": {
          "axisSoftMin": 0
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "min by (interface) (netfabric_wireguard_peers{job=\"netfabric/tunnel-exporter\"})",
         "legendFormat": "{{interface}} min",
         "instant": false,
         "range": true
        },
        {
         "refId": "Q2",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "max by (interface) (netfabric_wireguard_peers{job=\"netfabric/tunnel-exporter\"})",
         "legendFormat": "{{interface}} max",
         "instant": false,
         "range": true
        }
       ]
      },
      {
       "id": 10,
       "type": "timeseries",
       "title": "Dropped by the guards",
       "gridPos": {
        "x": 12,
        "y": 14,
        "w": 12,
        "h": 8
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "pps",
         "custom": {
          "axisSoftMin": 0
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "topk(10, sum by (node, direction) (rate(netfabric_guard_dropped_packets_total{job=\"netfabric/tunnel-exporter\"}[5m])))",
         "legendFormat": "{{node}} {{direction}}",
         "instant": false,
         "range": true
        }
       ]
      },
      {
       "id": 11,
       "type": "row",
       "title": "Policy",
       "collapsed": false,
       "panels": [],
       "gridPos": {
        "x": 0,
        "y": 22,
        "w": 24,
        "h": 1
       }
      },
      {
       "id": 12,
       "type": "timeseries",
       "title": "Nodes on which Felix is out of sync",
       "gridPos": {
        "x": 0,
        "y": 23,
        "w": 12,
        "h": 8
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "short",
         "custom": {
          "axisSoftMin": 0
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "sum(felix_resync_state{job=\"netfabric/felix\"} != bool 3)",
         "legendFormat": "nodes",
         "instant": false,
         "range": true
        }
       ]
      },
      {
       "id": 13,
       "type": "timeseries",
       "title": "Felix's failed updates",
       "gridPos": {
        "x": 12,
        "y": 23,
        "w": 12,
        "h": 8
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "ops",
         "custom": {
          "axisSoftMin": 0
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "topk(10, sum by (node) (rate(felix_int_dataplane_failures{job=\"netfabric/felix\"}[5m])))",
         "legendFormat": "{{node}}",
         "instant": false,
         "range": true
        }
       ]
      },
      {
       "id": 14,
       "type": "timeseries",
       "title": "Felix's time spent on updates",
       "gridPos": {
        "x": 0,
        "y": 31,
        "w": 24,
        "h": 8
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "percentunit",
         "custom": {
          "axisSoftMin": 0
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "topk(10, sum by (node) (rate(felix_int_dataplane_apply_time_seconds_sum{job=\"netfabric/felix\"}[5m])))",
         "legendFormat": "{{node}}",
         "instant": false,
         "range": true
        }
       ]
      },
      {
       "id": 15,
       "type": "row",
       "title": "Addresses and certificates",
       "collapsed": false,
       "panels": [],
       "gridPos": {
        "x": 0,
        "y": 39,
        "w": 24,
        "h": 1
       }
      },
      {
       "id": 16,
       "type": "timeseries",
       "title": "Pools in use",
       "gridPos": {
        "x": 0,
        "y": 40,
        "w": 24,
        "h": 8
       },
       "datasource": {
        "type": "prometheus",
        "uid": "${datasource}"
       },
       "fieldConfig": {
        "defaults": {
         "unit": "percentunit",
         "custom": {
          "axisSoftMin": 0
         }
        },
        "overrides": []
       },
       "targets": [
        {
         "refId": "Q1",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "label_replace(sum by (ippool) (ipam_allocations_in_use{job=\"netfabric/kube-controllers\"}) / max by (ippool) (ipam_ippool_size{job=\"netfabric/kube-controllers\"}), \"of\", \"addresses\", \"\", \"\")",
         "legendFormat": "{{ippool}}: {{of}}",
         "instant": false,
         "range": true
        },
        {
         "refId": "Q2",
         "datasource": {
          "type": "prometheus",
          "uid": "${datasource}"
         },
         "expr": "label_replace(sum by (ippool) (ipam_blocks{job=\"netfabric/kube-controllers\", ippool=\"default-ipv4-ippool\"}) / 1024, \"of\", \"blocks\", \"\", \"\")",
         "legendFormat": "{{ippool}}: {{of}}",
         "instant": false,
         "range": true
        }
       ]
      }
     ]
    }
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
    cdk8s-netfabric/facts: '{"podCidrs":["10.244.0.0/16"],"serviceCidrs":["10.96.0.0/12"],"nodeCidrs":["192.168.8.0/24"]}'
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
      destination:
        ports:
          - 179
          - 5473
          - 9091
          - 9778
      protocol: TCP
      source:
        nets:
          - 127.0.0.0/8
    - action: Allow
      destination:
        ports:
          - 4789
          - 51820
      protocol: UDP
      source:
        nets:
          - 127.0.0.0/8
    - action: Allow
      destination:
        ports:
          - 179
          - 5473
          - 9091
          - 9778
      protocol: TCP
      source:
        nets:
          - ::1/128
    - action: Allow
      destination:
        ports:
          - 4789
          - 51820
      protocol: UDP
      source:
        nets:
          - ::1/128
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
          - 192.168.8.0/24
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
          - 5473
      metadata:
        annotations:
          purpose: Typha
      protocol: TCP
      source:
        nets:
          - 192.168.8.0/24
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
          - 9091
      metadata:
        annotations:
          purpose: Felix metrics
      protocol: TCP
      source:
        nets:
          - 10.244.0.0/16
          - 192.168.8.0/24
    - action: Allow
      destination:
        ports:
          - 9091
      metadata:
        annotations:
          purpose: Felix metrics
      protocol: TCP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Allow
      destination:
        ports:
          - 9778
      metadata:
        annotations:
          purpose: tunnel metrics
      protocol: TCP
      source:
        nets:
          - 10.244.0.0/16
          - 192.168.8.0/24
    - action: Allow
      destination:
        ports:
          - 9778
      metadata:
        annotations:
          purpose: tunnel metrics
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
          - 192.168.8.0/24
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
          - 51820
      metadata:
        annotations:
          purpose: Calico WireGuard for IPv4
      protocol: UDP
      source:
        nets:
          - 192.168.8.0/24
    - action: Allow
      destination:
        ports:
          - 51820
      metadata:
        annotations:
          purpose: Calico WireGuard for IPv4
      protocol: UDP
      source:
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
    - action: Deny
      destination:
        ports:
          - 179
          - 5473
          - 9091
          - 9778
      protocol: TCP
    - action: Deny
      destination:
        ports:
          - 4789
          - 51820
      protocol: UDP
    - action: Pass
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
          - 9091
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
      protocol: TCP
      source:
        namespaceSelector: projectcalico.org/name == 'monitoring'
        selector: app.kubernetes.io/name == 'prometheus'
    - action: Pass
      destination:
        ports:
          - 9778
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
      protocol: TCP
      source:
        namespaceSelector: projectcalico.org/name == 'monitoring'
        selector: app.kubernetes.io/name == 'prometheus'
    - action: Deny
      destination:
        ports:
          - 179
          - 5473
          - 9091
          - 9778
        selector: projectcalico.org/created-by == 'calico-kube-controllers' && !has(projectcalico.org/namespace)
      protocol: TCP
    - action: Deny
      destination:
        ports:
          - 4789
          - 51820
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
kind: FelixConfiguration
metadata:
  annotations:
    argocd.argoproj.io/sync-wave: "-1"
  name: default
spec:
  failsafeInboundHostPorts:
    - port: 22
      protocol: TCP
    - port: 68
      protocol: UDP
    - port: 2379
      protocol: TCP
    - port: 2380
      protocol: TCP
    - port: 6443
      protocol: TCP
    - port: 6666
      protocol: TCP
    - port: 6667
      protocol: TCP
    - net: 192.168.8.0/24
      port: 179
      protocol: TCP
    - net: 192.168.8.0/24
      port: 5473
      protocol: TCP
  logSeverityScreen: Info
  prometheusMetricsEnabled: true
  prometheusMetricsPort: 9091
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
        prometheus.io/port: "9091"
        prometheus.io/scrape: "true"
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
          ports:
            - containerPort: 9091
              name: metrics
              protocol: TCP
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
      annotations:
        prometheus.io/port: "9094"
        prometheus.io/scrape: "true"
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
          ports:
            - containerPort: 9094
              name: metrics
              protocol: TCP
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
