#!/bin/sh
# Installs the CNI binary $SOURCE of this image as $TARGET on the host.
# The runtime may start the binary at any moment, so it is copied beside its place and then renamed.
set -eu
cp "$SOURCE" "$TARGET.new"
chmod 755 "$TARGET.new"
mv -f "$TARGET.new" "$TARGET"
