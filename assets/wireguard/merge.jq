# The kept Nodes after some changes (events.jq). $read holds lists (nodes.jq) of the Nodes that were read whole for them.
# Annotations come from the events alone, which are in order; a read may be ahead of the watch.
def by_name: map({(.name): .}) | add // {};

def addresses_of($uid): select(. != null and .uid == $uid) | {podCidrs, addresses};

($changes | by_name) as $latest
| ($read | add // [] | by_name) as $fresh
| (map(select($latest[.name])) | by_name) as $former
| map(select($latest[.name] | not)) + [
    $latest[] | select(.deleted | not) | .uid as $uid
    | . + first(($fresh[.name], $former[.name] | addresses_of($uid)), {podCidrs: [], addresses: []})
  ]
| sort_by(.name)
