#!/bin/bash
# Usage: watch.sh 'ARGUMENTS' EDIT...
# Runs gisel with --watch, makes each edit once the run before it has ended, and prints how each run ended.
touch log
gisel $1 --watch >/dev/null 2>log &
trap "kill $!" EXIT
runs=0
for edit in "${@:2}" 'sleep 1'; do
  ((++runs))
  until (($(grep -c '^exit status' log) >= runs || SECONDS > 120)); do sleep 0.1; done
  eval "$edit"
done
grep '^exit status' log
