#!/usr/bin/env bash
# Compiles a git ref of this project below .tools/, and prints the folder.
set -euo pipefail
cd "$(dirname "$0")/.."

commit=$(git rev-parse --verify --quiet --end-of-options "${1-}^{commit}") || {
  echo "\"${1-}\" is not a commit of this clone; name a release, such as v1.0.0, and in a shallow clone fetch it first" >&2
  exit 2
}
folder=$PWD/.tools/refs/$commit

if [[ ! -e $folder/.built ]]; then
  rm -rf "$folder"
  mkdir -p "$folder"
  git archive "$commit" | tar -x -C "$folder"
  if cmp -s package-lock.json "$folder/package-lock.json"; then
    ln -s "$PWD/node_modules" "$folder/node_modules"
  else
    (cd "$folder" && npm ci --ignore-scripts) >&2
  fi
  (cd "$folder" && npm run compile) >&2
  touch "$folder/.built"
fi
echo "$folder"
