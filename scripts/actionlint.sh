#!/bin/sh
# Checks the generated GitHub workflows.
set -eu
cd "$(dirname "$0")/.."
PATH=$PATH:${XDG_CACHE_HOME:-$HOME/.cache}/cdk8s-netfabric/actionlint/bin
command -v actionlint >/dev/null || scripts/install-tools.sh actionlint
# The scripts in them are projen's, so remarks on their style are of no use here.
SHELLCHECK_OPTS=--severity=warning exec actionlint .github/workflows/*.yml
