# pair.sh TYPE BEFORE AFTER OPTION...: verifies one list of instructions against another. They stand between `;`,
# read %a, %b and %c, and define %r. A result with no type has TYPE.
function_of() {
  printf 'name: f\nbody: |\n  bb.0:\n'
  local words=$((${1#s} / 32)) first=0 name
  for name in a b c; do
    echo "    %$name:_($1) = COPY \$$(seq -f vgpr%g -s _ $first $((first + words - 1)))"
    first=$((first + words))
  done
  tr ';' '\n' <<< "$2" | sed -E "s/^ *(%\w+) =/\1:_($1) =/; s/^ */    /"
  echo '    S_NOP 0, implicit %r'
}
function_of "$1" "$2" > before.mir
function_of "$1" "$3" > after.mir
gisel verify before.mir --against after.mir --mcpu "${CPU:-gfx900}" --samples 600 "${@:4}"
