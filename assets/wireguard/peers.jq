# Reads the Nodes as peers. That takes a millisecond each, so a Node that is as it was in $last is not read again.
include "peer";

mesh_ranges as $ranges
| ($last[0] // [] | map({(.name): .}) | add // {}) as $lastByName
| map(. as $node | $lastByName[.name] | if .node == $node then . else $node | as_peer($ranges) end)
