apiVersion: kubelet.config.k8s.io/v1beta1
kind: KubeletConfiguration
containerRuntimeEndpoint: unix:///run/containerd/containerd.sock
cgroupDriver: cgroupfs
makeIPTablesUtilChains: false
resolvConf: ""
# Nothing answers there. Without one, every pod gets a warning.
clusterDNS: [10.96.0.10]
# The kubelet's own bookkeeping would take much of an emulated CPU.
cgroupsPerQOS: false
enforceNodeAllocatable: []
localStorageCapacityIsolation: false
nodeStatusUpdateFrequency: 1m
containerLogMonitorInterval: 10m
# An emulated node on a busy machine is slow, which must not fail a pod.
runtimeRequestTimeout: 10m
# For `kubectl logs`. Nothing outside the network of ci/node reaches the kubelet.
authentication:
  anonymous: {enabled: true}
  webhook: {enabled: false}
authorization: {mode: AlwaysAllow}
