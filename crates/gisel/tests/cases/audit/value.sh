#!/bin/bash
# Usage: value.sh TRIPLE INSTRUCTIONS [OPTION...]
# Runs a function that is given as its instructions, with `;` between.
printf 'name: f\nbody: |\n  bb.0:\n    %s\n' "${2//; /$'\n'    }" | gisel run - --mtriple "$1" "${@:3}"
