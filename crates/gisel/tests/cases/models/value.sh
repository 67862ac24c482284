# value.sh CPU INSTRUCTIONS A B C: what %r is for these three words.
CPU=$1 bash pair.sh s32 "$2" "$2" --samples 1 > /dev/null
gisel run before.mir --mcpu "$1" --reg "vgpr0=$3" --reg "vgpr1=${4:-0}" --reg "vgpr2=${5:-0}"
