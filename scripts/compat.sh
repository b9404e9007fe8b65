#!/bin/sh
# Fails if a program that compiles against the git ref's API could break on today's, in any language.
set -eu
cd "$(dirname "$0")/.."
baseline=$(scripts/build-ref.sh "${1-}")
jsii-diff "$baseline" . --keys --ignore-file .compatignore
echo "The API is compatible with that of $1."
