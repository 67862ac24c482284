#!/bin/bash
# Usage: test.sh LINE... <BODY
# Writes t.mir. A line `FLAGS|PREFIXES` becomes a RUN line of llc with those, and any other a comment.
for line; do
  case $line in
    -*\|*) echo "# RUN: llc -run-pass=legalizer ${line%|*} %s | FileCheck %s --check-prefixes=${line#*|}" ;;
    *) echo "# $line" ;;
  esac
done >t.mir
cat >>t.mir
