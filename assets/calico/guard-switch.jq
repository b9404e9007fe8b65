# Whether the app still wants the guard, from a list of one object. A missing object gives no verdict.

def from_config_map: .data | has("wireguard_guard");

def from_felix_configuration:
  (.metadata.annotations // {}) as $annotations
  # Calico makes the object anew if it is lost, and that is a fault. Whatever the library writes has a sync wave.
  | ($annotations | has("argocd.argoproj.io/sync-wave") and (has("cdk8s-netfabric/wireguard-guard") | not)) as $dropped_by_app
  | ([.spec.wireguardEnabled, .spec.wireguardEnabledV6] | any(. == false) and all(. != true)) as $switched_off
  | ($dropped_by_app or $switched_off) | not;

.items[] | if (if has("data") then from_config_map else from_felix_configuration end) then "keep" else "lift" end
