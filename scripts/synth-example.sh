#!/bin/sh
# Runs cdk8s synth on examples/NAME.ts and writes dist/.
set -eu
name=$(basename "${1:-calico-wireguard}" .ts)
if [ ! -f "examples/$name.ts" ]; then
  echo "There is no example \"$name\"; choose one of:" >&2
  for file in examples/*.ts; do basename "$file" .ts; done >&2
  exit 2
fi
exec cdk8s synth --app "ts-node --transpile-only examples/$name.ts" --output dist
