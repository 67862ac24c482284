#!/bin/bash
# Usage: pair.sh TRIPLE BEFORE AFTER [OPTION...]
# Verifies one function against another. Each is given as its instructions, with `;` between.
write() { printf 'name: f\nbody: |\n  bb.0:\n    %s\n' "${1//; /$'\n'    }" >"$2"; }
write "$2" before.mir
write "$3" after.mir
exec gisel verify before.mir --against after.mir --samples 300 --mtriple "$1" "${@:4}"
