# change.sh FILE SCRIPT OPTION...: verifies gisel's own output for FILE, after the sed script has changed it.
gisel legalize "$1" "${@:3}" -o legal.mir && sed -E "$2" legal.mir > changed.mir || exit 99
cmp -s legal.mir changed.mir && exit 98
gisel verify "$1" --against changed.mir "${@:3}"
