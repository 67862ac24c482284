#!/bin/bash
# Usage: interrupt.sh SIGNAL ARGUMENTS...
# Sends the signal to gisel while it waits for the program ./hangs. Prints its exit status and whatever it left behind.
printf '#!/bin/sh\nsleep 120 &\necho $$ $! >pids.new; mv pids.new pids\nwait\n' >hangs
chmod +x hangs
mkdir tmp
TMPDIR=$PWD/tmp gisel "${@:2}" &
until [[ -f pids ]] || ((SECONDS > 120)); do sleep 0.1; done
kill "-$1" $!
wait $! 2>/dev/null
echo "status $?"
ls -A tmp
running() { for pid in $(cat pids); do grep -s '^State:.[^Z]' "/proc/$pid/status"; done; }
while [[ $(running) ]] && ((SECONDS < 100)); do sleep 0.1; done
running
exit 0
