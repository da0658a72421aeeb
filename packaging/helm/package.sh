#!/usr/bin/env bash
# package.sh DIRECTORY
# Leaves the chart there as one archive, with the rules and the dashboard that config/ has now.
set -euo pipefail

if (($# != 1)); then
  echo "Usage: package.sh DIRECTORY" >&2
  exit 2
fi

# Helm warns of each link that it follows.
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cp -RL "$(dirname "$(realpath "$0")")/gpu-selftest" "$work"
helm package "$work/gpu-selftest" --destination "$1"
