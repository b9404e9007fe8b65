#!/bin/sh
# Runs shellcheck on every file of the project that starts with a shell's #! line or a shellcheck directive.
set -eu
cd "$(dirname "$0")/.."
git ls-files --cached --others --exclude-standard -z |
  xargs -0 awk 'FNR == 1 && /^(#!.*\/(env )?(ba|da)?sh$|# shellcheck shell=)/ { print FILENAME } { nextfile }' |
  xargs shellcheck --external-sources --source-path=SCRIPTDIR
