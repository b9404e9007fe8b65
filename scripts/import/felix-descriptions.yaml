# What each field of FelixConfiguration does, in the project's own words, and its default in the newest Calico line.
# A default that starts with "- " is a description and not a value.
allowIPIPPacketsFromWorkloads:
  does: Lets pods send IPIP packets, with which a pod could forge another's traffic.
  default: 'false'
allowVXLANPacketsFromWorkloads:
  does: Lets pods send VXLAN packets, with which a pod could forge another's traffic.
  default: 'false'
awsSrcDstCheck:
  does: What Felix does to the source and destination check of its EC2 instance.
  default: DoNothing
  values:
    DoNothing: Leaves the check as it is.
    Enable: Switches the check on.
    Disable: Switches the check off, so that pods' packets need no tunnel inside a subnet.
bpfAttachType:
  does: 'eBPF: the kernel hook that carries the programs of an interface.'
  default: TCX
  values:
    TC: A queueing discipline, which every kernel has.
    TCX: The newer hook, which other programs can share; TC where the kernel lacks it.
bpfConnectTimeLoadBalancing:
  does: "eBPF: the protocols for which a Service's backend is chosen as a socket connects, and not for each packet."
  default: TCP
  values:
    TCP: TCP alone.
    Enabled: TCP and UDP.
    Disabled: None.
bpfConnectTimeLoadBalancingEnabled:
  does: 'eBPF: the older switch that `bpfConnectTimeLoadBalancing` replaces.'
  default: '- `bpfConnectTimeLoadBalancing` decides'
bpfConntrackLogLevel:
  does: 'eBPF: how much the program that removes expired connections logs.'
  default: 'Off'
  values:
    'Off': Nothing.
    Debug: Everything.
bpfConntrackMode:
  does: 'eBPF: what removes expired connections.'
  default: Auto
  values:
    Auto: A program in the kernel if it can run there, and otherwise Felix.
    Userspace: Felix.
    BPFProgram: A program in the kernel; Felix fails if it cannot run.
bpfConntrackTimeouts:
  does: "eBPF: how long an idle connection is remembered. Each value is a duration, or `Auto` for the kernel's own."
  default: "- each field's default"
bpfConntrackTimeouts.creationGracePeriod:
  does: How long a new entry is safe from removal.
  default: 10s
bpfConntrackTimeouts.genericTimeout:
  does: For protocols other than TCP, UDP and ICMP.
  default: 10m
bpfConntrackTimeouts.icmpTimeout:
  does: For ICMP.
  default: 5s
bpfConntrackTimeouts.tcpEstablished:
  does: For an open TCP connection.
  default: 1h
bpfConntrackTimeouts.tcpFinsSeen:
  does: For a TCP connection that both ends have closed.
  default: Auto
bpfConntrackTimeouts.tcpResetSeen:
  does: For a TCP connection that was reset.
  default: 40s
bpfConntrackTimeouts.tcpSynSent:
  does: For a TCP connection that has had no answer yet.
  default: 20s
bpfConntrackTimeouts.udpTimeout:
  does: For UDP.
  default: 60s
bpfCTLBLogFilter:
  does: 'eBPF: `all` keeps the debug log of connect-time load balancing while `bpfLogFilters` is set.'
  default: '- no such log beside filters'
bpfDataIfacePattern:
  does: 'eBPF: a regular expression for the host interfaces that carry pod, Service or node port traffic.'
  default: '- the usual names of Ethernet, wireless, InfiniBand and bond interfaces'
bpfDisableGROForIfaces:
  does: 'eBPF: a regular expression for the host interfaces on which generic receive offload is switched off.'
  default: '- none'
bpfDisableUnprivileged:
  does: 'eBPF: forbids BPF to unprivileged processes on the whole node, through a sysctl.'
  default: 'true'
bpfDSROptoutCIDRs:
  does: 'eBPF: the clients whose replies go back through the first node even in DSR mode.'
  default: '- none'
bpfEnabled:
  does: Uses the eBPF data plane.
  default: 'false'
bpfEnforceRPF:
  does: 'eBPF: the reverse path check on host interfaces, `Strict`, `Loose` or `Disabled`.'
  default: Loose
bpfExcludeCIDRsFromNAT:
  does: 'eBPF: Service addresses that are left to the host, as a node-local DNS cache needs.'
  default: '- none'
bpfExportBufferSizeMB:
  does: 'eBPF: the megabytes of buffer for events on their way from the kernel to Felix.'
  default: '1'
bpfExternalServiceMode:
  does: "eBPF: how a Service's replies reach an outside client, `Tunnel` (through the first node) or `DSR` (directly)."
  default: Tunnel
bpfExtToServiceConnmark:
  does: "eBPF: a mark for connections from outside to a Service's local backend, for use in routing rules."
  default: '0'
bpfForceTrackPacketsFromIfaces:
  does: 'eBPF: interfaces outside the pod network whose traffic Linux must still track. A closing `+` matches any ending.'
  default: "['docker+']"
bpfHostConntrackBypass:
  does: "eBPF: keeps pod and Service traffic out of Linux's own connection tracking."
  default: 'false'
bpfHostNetworkedNATWithoutCTLB:
  does: 'eBPF: whether the host reaches Services by address translation where connect-time load balancing is off.'
  default: Enabled
  values:
    Enabled: Translates the host's packets.
    Disabled: Leaves the host to connect-time load balancing.
bpfJITHardening:
  does: "eBPF: what Felix does about the kernel's hardening of compiled BPF programs."
  default: Auto
  values:
    Auto: Lowers the slowest level, 2, to 1.
    Strict: Leaves the level as it is.
bpfKubeProxyHealthzPort:
  does: "eBPF: the port on which Felix answers load balancers' health checks in kube-proxy's place; 0 is none."
  default: "- 0 on this library's install, and otherwise 10256"
bpfKubeProxyIptablesCleanupEnabled:
  does: "eBPF: deletes kube-proxy's iptables rules. Only for nodes where kube-proxy no longer runs."
  default: "- false on this library's install, and otherwise true"
bpfKubeProxyMinSyncPeriod:
  does: 'eBPF: the shortest time between two updates of the Service tables.'
  default: 1s
bpfL3IfacePattern:
  does: 'eBPF: a regular expression for tunnels that carry pod or Service traffic and that Calico did not make.'
  default: '- none'
bpfLogFilters:
  does: 'eBPF: limits the debug log to packets that match a pcap filter, by interface name, `weps`, `heps` or `all`.'
  default: '- no filter'
bpfLogLevel:
  does: "eBPF: how much the programs write to the kernel's trace pipe, `Off`, `Info` or `Debug`."
  default: 'Off'
bpfMaglevMaxEndpointsPerService:
  does: 'eBPF: the most backends of one Service that uses Maglev hashing; memory is reserved for them.'
  default: '100'
bpfMaglevMaxServices:
  does: 'eBPF: the most Services that use Maglev hashing.'
  default: '100'
bpfMapSizeConntrack:
  does: 'eBPF: the connections that a node can track. A change can break open ones.'
  default: '512000'
bpfMapSizeConntrackCleanupQueue:
  does: 'eBPF: the expired NAT connections that can wait for removal.'
  default: '100000'
bpfMapSizeConntrackScaling:
  does: 'eBPF: `DoubleIfFull` lets the table of connections grow, and `Disabled` fixes its size.'
  default: DoubleIfFull
bpfMapSizeIfState:
  does: "eBPF: the interfaces that a node can have, its pods' included."
  default: '1000'
bpfMapSizeIPSets:
  does: 'eBPF: the addresses that all selectors of policy rules can match, added up.'
  default: '1048576'
bpfMapSizeNATAffinity:
  does: 'eBPF: the clients that can be pinned to a backend by session affinity.'
  default: '65536'
bpfMapSizeNATBackend:
  does: 'eBPF: the backends of all Services, added up.'
  default: '262144'
bpfMapSizeNATFrontend:
  does: 'eBPF: the pairs of an address and a port under which Services can be reached.'
  default: '65536'
bpfMapSizePerCpuConntrack:
  does: 'eBPF: tracked connections for each CPU. Unless it is 0, it replaces `bpfMapSizeConntrack`.'
  default: '0'
bpfMapSizeRoute:
  does: 'eBPF: the routes that a node can hold; it needs one for each pod and a few for each node.'
  default: '262144'
bpfPolicyDebugEnabled:
  does: "eBPF: keeps the details of the policy programs for Calico's debugging commands."
  default: 'true'
bpfProfiling:
  does: 'eBPF: whether the programs are timed.'
  default: Disabled
  values:
    Enabled: Times them.
    Disabled: Does not time them.
bpfPSNATPorts:
  does: 'eBPF: the ports that stand in for a source port that another connection already has.'
  default: 20000:29999
bpfRedirectToPeer:
  does: "eBPF: whether a packet may skip the host's end of a pod's interface."
  default: Enabled
  values:
    Enabled: It may, which is faster; tcpdump on that end then misses it.
    Disabled: Each packet passes both ends.
cgroupV2Path:
  does: Where the cgroup v2 hierarchy is mounted.
  default: "- Calico's own mount"
chainInsertMode:
  does: Whether Calico's iptables rules come first (`Insert`) or last (`Append`). With `Append`, earlier rules can
    bypass policy.
  default: Insert
dataplaneDriver:
  does: The program that is run when `useInternalDataplaneDriver` is false.
  default: calico-iptables-plugin
dataplaneWatchdogTimeout:
  does: How long the data plane may be silent before Felix is unhealthy; `healthTimeoutOverrides` replaces it.
  default: 90s
debugDisableLogDropping:
  does: Makes Felix wait when its log cannot be written fast enough, where it would drop lines.
  default: 'false'
debugHost:
  does: The address on which `debugPort` listens.
  default: localhost
debugMemoryProfilePath:
  does: The file to which Felix writes a memory profile on a signal.
  default: '- none'
debugPort:
  does: A port that serves CPU and memory profiles to anyone who connects.
  default: '- none'
debugSimulateCalcGraphHangAfter:
  does: "For testing Calico: stops Felix's calculations after this time."
  default: '- never'
debugSimulateDataplaneApplyDelay:
  does: 'For testing Calico: delays each update of the data plane by this time.'
  default: 0s
debugSimulateDataplaneHangAfter:
  does: "For testing Calico: stops the data plane's updates after this time."
  default: '- never'
defaultEndpointToHostAction:
  does: What happens to a pod's packet for its own node once its egress policy has allowed it, `Accept`, `Drop` or
    `Return` (to the host's rules).
  default: "- Accept on this library's install, and otherwise Drop"
deviceRouteProtocol:
  does: The protocol number that marks Felix's routes.
  default: '3'
deviceRouteSourceAddress:
  does: The IPv4 address from which a node calls its own pods.
  default: '- the kernel chooses'
deviceRouteSourceAddressIPv6:
  does: The IPv6 address from which a node calls its own pods.
  default: '- the kernel chooses'
disableConntrackInvalidCheck:
  does: Stops dropping the packets that connection tracking calls invalid, as asymmetric routes may need.
  default: 'false'
endpointReportingDelay:
  does: "OpenStack: how long Felix waits before it reports an endpoint's status."
  default: 1s
endpointReportingEnabled:
  does: "OpenStack: reports each endpoint's status to the datastore."
  default: 'false'
endpointStatusPathPrefix:
  does: The folder for the files that tell the CNI plugin that a pod's policy is in force; empty writes none.
  default: /var/run/calico
externalNodesList:
  does: The CIDRs of machines without Calico that may send VXLAN or IPIP to the nodes.
  default: '- none'
failsafeInboundHostPorts:
  does: The ports of a host endpoint that stay open whatever policy says. The list replaces the default.
  default: '- TCP 22, 179, 2379, 2380, 5473, 6443, 6666 and 6667, and UDP 68, from anywhere'
failsafeInboundHostPorts.port:
  does: The port on the host.
failsafeInboundHostPorts.net:
  does: The CIDR that may connect. The library requires it.
  default: '- none'
failsafeInboundHostPorts.protocol:
  does: TCP, UDP or SCTP.
  default: TCP
failsafeOutboundHostPorts:
  does: The ports that a host endpoint may call whatever policy says. The list replaces the default.
  default: '- TCP 179, 2379, 2380, 5473, 6443, 6666 and 6667, and UDP 53 and 67, to anywhere'
failsafeOutboundHostPorts.port:
  does: The port that the host calls.
failsafeOutboundHostPorts.net:
  does: The CIDR that it may call. The library requires it.
  default: '- none'
failsafeOutboundHostPorts.protocol:
  does: TCP, UDP or SCTP.
  default: TCP
featureDetectOverride:
  does: Replaces what Felix has detected about the kernel and iptables, as `Name=true,Other=false`.
  default: '- none'
featureGates:
  does: Switches Calico's preview features, as `Name=enabled,Other=false`.
  default: '- none'
floatingIPs:
  does: Whether pods get the floating addresses that their annotations ask for.
  default: Disabled
  values:
    Enabled: They do.
    Disabled: The annotations are ignored.
flowLogsCollectorDebugTrace:
  does: Logs the flow collector's messages in full.
  default: 'false'
flowLogsFlushInterval:
  does: How often flow logs are sent.
  default: 5m
flowLogsGoldmaneServer:
  does: The address of the server that receives flow logs.
  default: '- none'
flowLogsLocalReporter:
  does: Whether flow logs are also offered on a Unix socket of the node.
  default: Disabled
  values:
    Enabled: They are.
    Disabled: They are not.
flowLogsPolicyEvaluationMode:
  does: Whether flow logs say what today's policies, staged ones included, would do to a flow that is already open.
  default: Continuous
  values:
    None: They do not.
    Continuous: Open flows are evaluated again at intervals.
genericXDPEnabled:
  does: Uses XDP also on network cards whose driver lacks it, where it is no faster than iptables.
  default: 'false'
goGCThreshold:
  does: The percentage by which Felix's heap grows between two garbage collections.
  default: '40'
goMaxProcs:
  does: The CPUs that Felix uses at once; -1 leaves it to Go.
  default: '-1'
goMemoryLimitMB:
  does: The megabytes above which Felix collects garbage harder; -1 is no limit.
  default: '-1'
healthEnabled:
  does: Serves Felix's liveness and readiness.
  default: "- true on this library's install, and otherwise false"
healthHost:
  does: The address on which liveness and readiness are served.
  default: localhost
healthPort:
  does: The port on which liveness and readiness are served.
  default: '9099'
healthTimeoutOverrides:
  does: Gives parts of Felix more time before they count as hung, for nodes that are short of CPU.
  default: "- each part's own timeout"
healthTimeoutOverrides.name:
  does: The part, as Felix's health report names it.
healthTimeoutOverrides.timeout:
  does: How long it may be silent.
interfaceExclude:
  does: The interfaces that are never a host endpoint's, as names or `/expressions/` with commas between.
  default: kube-ipvs0
interfacePrefix:
  does: The beginnings of the names of pods' interfaces, with commas between.
  default: cali
interfaceRefreshInterval:
  does: How often Felix lists the node's interfaces again; `0s` is never.
  default: 90s
ipForwarding:
  does: Whether Felix switches on the node's IP forwarding, which pods need.
  default: Enabled
  values:
    Enabled: It does.
    Disabled: It leaves the sysctls alone, for hosts that run no pods.
ipipEnabled:
  does: Makes the IPIP device.
  default: '- if a pool uses IPIP'
ipipMTU:
  does: The MTU of the IPIP device.
  default: "- worked out from the host's interfaces"
ipsetsRefreshInterval:
  does: How often Felix compares the kernel's IP sets with its own; `0s` is never.
  default: 90s
iptablesBackend:
  does: Which of the two iptables programs Felix uses. A change leaves the old rules behind in the other.
  default: Auto
  values:
    Legacy: iptables-legacy.
    NFT: iptables-nft.
    Auto: The one that the node already uses.
iptablesFilterAllowAction:
  does: "iptables: an allowed packet is accepted (`Accept`), or goes on to the host's own filter rules (`Return`)."
  default: Accept
iptablesFilterDenyAction:
  does: 'iptables: a denied packet gets no answer (`Drop`) or an error (`Reject`).'
  default: Drop
iptablesLockProbeInterval:
  does: 'iptables: how often Felix tries for the lock while another program has it.'
  default: 50ms
iptablesMangleAllowAction:
  does: "iptables: what a pre-DNAT policy allows is accepted (`Accept`), or goes on to the host's own mangle rules
    (`Return`)."
  default: Accept
iptablesMarkMask:
  does: "iptables: the bits of a packet's mark that Felix may use, at least eight."
  default: '0xffff0000'
iptablesNATOutgoingInterfaceFilter:
  does: Limits outgoing NAT to the host interfaces that match this iptables pattern.
  default: '- every interface'
iptablesPostWriteCheckInterval:
  does: 'iptables: how soon after a write Felix checks that no other program has undone it.'
  default: 5s
iptablesRefreshInterval:
  does: "iptables: how often Felix compares the kernel's rules with its own; `0s` is never."
  default: "- 60s under this library's Canal, and otherwise 3m"
ipv4ElevatedRoutePriority:
  does: The metric of an IPv4 route to a virtual machine that has just migrated; it must be below the normal one.
  default: '512'
ipv4NormalRoutePriority:
  does: The metric of Felix's IPv4 routes.
  default: '1024'
ipv6ElevatedRoutePriority:
  does: The metric of an IPv6 route to a virtual machine that has just migrated; it must be below the normal one.
  default: '512'
ipv6NormalRoutePriority:
  does: The metric of Felix's IPv6 routes.
  default: '1024'
ipv6Support:
  does: Programs IPv6 as well as IPv4.
  default: "- on this library's install, if the pods have IPv6, and otherwise true"
istioAmbientMode:
  does: Whether Felix cooperates with the ambient mode of Tigera's build of Istio.
  default: Disabled
  values:
    Enabled: It does.
    Disabled: It does not.
istioDSCPMark:
  does: The DSCP value that marks a new connection for Istio's ztunnel.
  default: '23'
kubeNodePortRanges:
  does: The cluster's node ports, which Felix must know where kube-proxy uses IPVS.
  default: "['30000:32767']"
liveMigrationRouteConvergenceTime:
  does: How long a migrated virtual machine's route keeps the elevated priority.
  default: 30s
logActionRateLimit:
  does: The most lines that a Log rule writes, such as `10/second`.
  default: '- no limit'
logActionRateLimitBurst:
  does: The lines that a Log rule may write at once before that limit applies.
  default: '5'
logDebugFilenameRegex:
  does: Keeps only the debug lines from Felix's source files that match this expression.
  default: '- every file'
logFilePath:
  does: Felix's log file, or `none`.
  default: /var/log/calico/felix.log
logPrefix:
  does: The start of each line that a Log rule writes; `%t` is the tier, `%k` the kind and `%n` the policy's name.
  default: calico-packet
logSeverityFile:
  does: The lowest severity that goes to the log file.
  default: Info
logSeverityScreen:
  does: The lowest severity that goes to the pod's log.
  default: Info
logSeveritySys:
  does: The lowest severity that goes to syslog.
  default: Info
maxIpsetSize:
  does: 'iptables: the addresses that one IP set can hold.'
  default: '1048576'
metadataAddr:
  does: 'OpenStack: the server that answers for 169.254.169.254, or `none`.'
  default: 127.0.0.1
metadataPort:
  does: "OpenStack: that server's port."
  default: '8775'
mtuIfacePattern:
  does: A regular expression for the host interfaces from which Felix works out the MTU.
  default: '- the usual names of Ethernet, wireless and InfiniBand interfaces'
natOutgoingAddress:
  does: The source address that outgoing NAT gives pods' packets.
  default: '- that of the interface by which they leave'
natOutgoingExclusions:
  does: The destinations to which pods' packets keep their source address under outgoing NAT.
  default: IPPoolsOnly
  values:
    IPPoolsOnly: The pools.
    IPPoolsAndHostIPs: The pools and the nodes.
natPortRange:
  does: The source ports that outgoing NAT uses.
  default: '- the kernel chooses'
netlinkTimeout:
  does: How long Felix waits for the kernel to answer about routes, rules and devices.
  default: 10s
nftablesFilterAllowAction:
  does: 'nftables: an allowed packet is accepted (`Accept`), or goes on through the filter chain (`Return`).'
  default: Accept
nftablesFilterDenyAction:
  does: 'nftables: a denied packet gets no answer (`Drop`) or an error (`Reject`).'
  default: Drop
nftablesMangleAllowAction:
  does: 'nftables: what a pre-DNAT policy allows is accepted (`Accept`), or goes on through the mangle chain (`Return`).'
  default: Accept
nftablesMarkMask:
  does: "nftables: the bits of a packet's mark that Felix may use, at least eight."
  default: '0xffff0000'
nftablesMode:
  does: Whether Felix writes its rules with nftables.
  default: Auto
  values:
    Disabled: It uses iptables.
    Enabled: It uses nftables.
    Auto: It follows kube-proxy's mode.
nftablesRefreshInterval:
  does: "nftables: how often Felix compares the kernel's rules with its own."
  default: 3m
nodeSelector:
  does: The nodes that the object is for. Use the `nodeSelector` of `CalicoFelixSettings`.
  default: "- the object's name decides"
openstackRegion:
  does: "OpenStack: the node's region."
  default: '- none'
policySyncPathPrefix:
  does: The folder of the sockets on which Felix sends policy to Dikastes, for HTTP rules.
  default: '- no sockets'
programClusterRoutes:
  does: What writes the routes to other nodes' pods, in pools without VXLAN.
  default: Disabled
  values:
    Enabled: Felix.
    Disabled: BIRD, from BGP.
prometheusGoMetricsEnabled:
  does: Includes the Go runtime's figures in the metrics.
  default: 'true'
prometheusMetricsCAFile:
  does: The file, in calico-node, of the CA that signs scrapers' certificates.
  default: '- none'
prometheusMetricsCertFile:
  does: The file, in calico-node, of the certificate with which metrics are served over TLS.
  default: '- plain HTTP'
prometheusMetricsClientAuth:
  does: What is asked of a scraper's certificate over TLS, as one of Go's `ClientAuthType` names.
  default: RequireAndVerifyClientCert
prometheusMetricsEnabled:
  does: Serves Felix's metrics.
  default: 'false'
prometheusMetricsHost:
  does: The address on which metrics are served.
  default: '- every address of the node'
prometheusMetricsKeyFile:
  does: The file, in calico-node, of the key of `prometheusMetricsCertFile`.
  default: '- plain HTTP'
prometheusMetricsPort:
  does: The port on which metrics are served.
  default: '9091'
prometheusProcessMetricsEnabled:
  does: Includes the process's CPU, memory and files in the metrics.
  default: 'true'
prometheusWireGuardMetricsEnabled:
  does: Includes WireGuard's figures, which are for each peer, in the metrics.
  default: 'true'
removeExternalRoutes:
  does: Deletes the routes to pods' interfaces that another program has added.
  default: 'true'
reportingInterval:
  does: How often Felix writes its status to the datastore; `0s` is never.
  default: "- 0s on this library's install without etcd, and otherwise 30s"
reportingTTL:
  does: How long that status stays valid.
  default: 90s
requireMTUFile:
  does: Keeps Felix from starting if it cannot write the file that tells the CNI plugin the MTU.
  default: 'false'
routeRefreshInterval:
  does: How often Felix compares the kernel's routes with its own; `0s` is never.
  default: "- 10s on this library's install with WireGuard, and otherwise 90s"
routeSource:
  does: Whether routes follow Calico's address blocks (`CalicoIPAM`) or each pod's address (`WorkloadIPs`).
  default: CalicoIPAM
routeSyncDisabled:
  does: Keeps Felix from changing any route, so that it only enforces policy.
  default: 'false'
routeTableRange:
  does: The older form of `routeTableRanges`, with one range.
  default: '- `routeTableRanges` decides'
routeTableRange.min:
  does: The first table's number.
routeTableRange.max:
  does: The last table's number.
routeTableRanges:
  does: The numbers of the routing tables that Felix may use.
  default: '- 1 to 250'
routeTableRanges.min:
  does: The first table's number.
routeTableRanges.max:
  does: The last table's number.
serviceLoopPrevention:
  does: What happens to a packet for an advertised Service address that no Service has, `Drop`, `Reject` or `Disabled`
    (it may loop).
  default: Drop
sidecarAccelerationEnabled:
  does: An experiment that shortens the path between a pod's containers and its Envoy sidecar.
  default: 'false'
usageReportingEnabled:
  does: Sends Calico's version and the cluster's size to the Calico project.
  default: "- false on this library's install, and otherwise true"
usageReportingInitialDelay:
  does: How long after its start Felix sends the first usage report, at the earliest.
  default: 5m
usageReportingInterval:
  does: How often it sends one.
  default: 24h
useInternalDataplaneDriver:
  does: False hands the data plane to the program in `dataplaneDriver`.
  default: 'true'
vxlanEnabled:
  does: Makes the IPv4 VXLAN device.
  default: '- if a pool uses VXLAN'
vxlanMTU:
  does: The MTU of the IPv4 VXLAN device.
  default: "- worked out from the host's interfaces"
vxlanMTUV6:
  does: The MTU of the IPv6 VXLAN device.
  default: "- worked out from the host's interfaces"
vxlanPort:
  does: VXLAN's UDP port.
  default: '4789'
vxlanVNI:
  does: VXLAN's network identifier.
  default: '4096'
windowsManageFirewallRules:
  does: 'Windows: whether Felix opens its metrics port in the firewall.'
  default: Disabled
  values:
    Enabled: It does.
    Disabled: It does not.
wireguardEnabled:
  does: Encrypts pods' IPv4 traffic between nodes.
  default: 'false'
wireguardEnabledV6:
  does: Encrypts pods' IPv6 traffic between nodes.
  default: 'false'
wireguardHostEncryptionEnabled:
  does: Also encrypts the traffic between the nodes' own addresses.
  default: 'false'
wireguardInterfaceName:
  does: The name of the IPv4 WireGuard device.
  default: wireguard.cali
wireguardInterfaceNameV6:
  does: The name of the IPv6 WireGuard device.
  default: wg-v6.cali
wireguardKeepAlive:
  does: How often an idle tunnel sends a packet, to stay open through NAT; `0s` is never.
  default: 0s
wireguardListeningPort:
  does: WireGuard's UDP port for IPv4.
  default: "- 51820, but 51830 on this library's eBPF install without WireGuard"
wireguardListeningPortV6:
  does: WireGuard's UDP port for IPv6.
  default: '51821'
wireguardMTU:
  does: The MTU of the IPv4 WireGuard device.
  default: "- worked out from the host's interfaces"
wireguardMTUV6:
  does: The MTU of the IPv6 WireGuard device.
  default: "- worked out from the host's interfaces"
wireguardRoutingRulePriority:
  does: The priority of the routing rule that sends traffic to WireGuard.
  default: '99'
wireguardThreadingEnabled:
  does: Gives WireGuard's receiving its own kernel threads, for very high packet rates.
  default: 'false'
workloadSourceSpoofing:
  does: '`Any` lets a pod send from the foreign addresses that its annotation lists, and `Disabled` does not.'
  default: Disabled
xdpEnabled:
  does: Enforces untracked Deny rules in the network card's driver, where it can.
  default: 'true'
xdpRefreshInterval:
  does: How often Felix compares the kernel's XDP state with its own; `0s` is never.
  default: 90s
