#!/bin/bash
# Posts JSON to the newest version of Slurm's REST API, and prints the answer. The calling user gets a slurmrestd of
# their own for it, on a socket.
#
#   post-to-slurmrestd job/submit '{"job": {...}}'

set -euo pipefail

version=$(slurmrestd -d list 2>&1 | grep -o 'v0\.0\.[0-9]*' | sort -V | tail -n 1)
folder=$(mktemp -d)
slurmrestd -a rest_auth/local -s slurmctld -d "$version" "unix:$folder/socket" >&2 &
server=$!
trap 'kill -KILL $server; rm -r "$folder"' EXIT
disown
until ss -Hlx src "$folder/socket" | grep -q LISTEN; do
    kill -0 $server
    sleep 0.01
done
curl --disable --silent --show-error --max-time 60 --noproxy '*' --unix-socket "$folder/socket" \
    --header 'Content-Type: application/json' --data-raw "$2" "http://localhost/slurm/$version/$1"
