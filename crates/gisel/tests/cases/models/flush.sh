# flush.sh BEFORE AFTER: like pair.sh for s32, in a mode that flushes denormals.
bash pair.sh s32 "$1" "$2" --samples 1 > /dev/null
sed -i.plain '1a\
machineFunctionInfo: { mode: { fp32-input-denormals: false, fp32-output-denormals: false } }' before.mir after.mir
gisel verify before.mir --against after.mir --mcpu gfx900 --samples 600
