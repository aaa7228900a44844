#!/usr/bin/env bash
# What terraform-plugin-testing runs as "terraform". It runs the workspace's CLI in the workspace's
# environment, and keeps the output, state and plan of every command for the leak check.
set -uo pipefail

workspace=$(cd ../.. && pwd)
if [[ ! -f $workspace/command ]]; then
	# The library asks for the version before it enters a workspace.
	CHECKPOINT_DISABLE=1 exec "$("$(dirname "$0")/../../scripts/tools" terraform)" "$@"
fi

# The workspace's providers need no installing.
[[ $1 == init ]] && set -- get

eval "command=($(<"$workspace/command"))"
kept=$(mktemp -d "$workspace/evidence/$1.XXXXXX")
# shellcheck disable=SC2154 # set by eval
env -i "${command[@]}" "$@" >"$kept/$1.output" 2>"$kept/$1-errors.output"
status=$?

cat "$kept/$1.output"
cat "$kept/$1-errors.output" >&2
for file in *.tfstate* tfplan; do
	[[ ! -f $file ]] || cp "$file" "$kept/"
done
exit $status
