#!/bin/sh
# Stands in for the exporter: it takes the same flags, exits if it cannot read the status file, and serves that file as it is.
set -eu
for flag; do
  case $flag in
    -openvpn.status-files=*) file=${flag#*=} ;;
    -openvpn.listen-address=:*) port=${flag#*=:} ;;
    -openvpn.metrics-path=/* | -openvpn.ignore-individuals=true | -openvpn.ignore-individuals=false) ;;
    *) exit 2 ;;
  esac
done
cat "$file" >/dev/null
trap exit TERM
httpd -f -p "$port" -h "${file%/*}" &
wait
