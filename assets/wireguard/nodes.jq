# What the mesh needs of a NodeList. Anything else is an error, so that a stray answer cannot empty the mesh.
if .kind != "NodeList" then error("the answer is not a NodeList") else . end
| [.items[] | {
    name: .metadata.name,
    key: .metadata.annotations[env.KEY_ANNOTATION],
    endpoint: .metadata.annotations[env.ENDPOINT_ANNOTATION],
    podCidrs: (.spec.podCIDRs // [.spec.podCIDR // empty]),
    addresses: (.status.addresses // [])
  }]
| sort_by(.name)
