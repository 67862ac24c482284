#!/bin/bash
# Stands in for a build whose legalizer goes wrong on a subtraction, in the way that $FAULT names.
[[ $* =~ (=|,)(legalizer|[a-z0-9-]*post|regbank) ]] || exec llc-22 "$@"
output=$(llc-22 "$@") || exit
case $FAULT,$output in
crash,*G_SUB*) kill -SEGV $$ ;;
hang,*G_SUB*) exec sleep 60 ;;
esac
echo "${output//G_SUB/G_ADD}"
