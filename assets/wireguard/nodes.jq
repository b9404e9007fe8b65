# What the mesh needs of a NodeList. Anything else is an error, so that a stray answer cannot empty the mesh.
# These programs read $ENV, since `env` copies the whole environment at each use.
if .kind != "NodeList" then error("the answer is not a NodeList") else . end
| [.items[]? | {
    name: .metadata.name,
    uid: .metadata.uid,
    key: .metadata.annotations[$ENV.KEY_ANNOTATION],
    endpoint: .metadata.annotations[$ENV.ENDPOINT_ANNOTATION],
    announced: .metadata.annotations[$ENV.ADDRESSES_ANNOTATION // ""],
    podCidrs: (.spec.podCIDRs // [.spec.podCIDR // empty]),
    addresses: (.status.addresses // [] | map(select(.type == "InternalIP" or .type == "ExternalIP")))
  }]
| sort_by(.name)
