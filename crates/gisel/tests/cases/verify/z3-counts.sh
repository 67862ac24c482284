#!/bin/bash
# Says that nothing can be satisfied, and notes each start and each question.
echo start >>z3.log
while read -r line; do
  [[ $line == *check-sat* ]] && echo question >>z3.log && echo unsat
  [[ $line =~ \(echo\ \"(.*)\"\) ]] && echo "${BASH_REMATCH[1]}"
done
