#!/bin/sh
# Installs the npm packages on a fresh clone, so that any README command can be the first one typed.
set -eu
cd "$(dirname "$0")/.."
[ -d node_modules ] || npm ci --ignore-scripts
