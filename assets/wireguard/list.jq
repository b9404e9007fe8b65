# Reads a NodeList under --stream, and keeps only what nodes.jq looks at. Parsed whole, 5,000 Nodes take 500 MB.

def is_wanted_of_node:
  if .[0] == "status" then .[1] == "addresses"
  elif .[0] == "spec" then .[1] == "podCIDR" or .[1] == "podCIDRs"
  elif .[1] == "annotations" then .[2] == ($ENV.KEY_ANNOTATION, $ENV.ENDPOINT_ANNOTATION, $ENV.ADDRESSES_ANNOTATION)
  else .[1] == "name" or .[1] == "uid"
  end;

# Most of a Node is these two, so they are dropped by the cheapest test.
def is_bulk: .[3] == "images" or .[3] == "managedFields";

[inputs | select(.[0] | is_bulk | not) | select(length == 2 and (.[0] | .[0] != "items" or (.[2:] | is_wanted_of_node)))]
| def assemble($depth): reduce .[] as [$path, $value] ({}; setpath($path[$depth:]; $value));
  (map(select(.[0][0] != "items")) | assemble(0))
  + {items: (map(select(.[0][0] == "items")) | group_by(.[0][1]) | map(assemble(2)))}
