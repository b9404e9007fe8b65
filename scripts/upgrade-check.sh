#!/bin/sh
# Runs test/upgrade from the git ref given first. Further arguments go to jest.
set -eu
cd "$(dirname "$0")/.."
UPGRADE_FROM=$(scripts/build-ref.sh "${1-}")
export UPGRADE_FROM
shift
exec projen test:upgrade "$@"
