; Input for .ci/round-trip: llc must make the same assembly with gisel in place of its legalizer.

define void @add_pairs(ptr addrspace(1) %sums, ptr addrspace(1) %terms, i32 %lane) {
  %sum.at = getelementptr <2 x i16>, ptr addrspace(1) %sums, i32 %lane
  %term.at = getelementptr <2 x i16>, ptr addrspace(1) %terms, i32 %lane
  %old = load <2 x i16>, ptr addrspace(1) %sum.at
  %term = load <2 x i16>, ptr addrspace(1) %term.at
  %partial = add <2 x i16> %old, %term
  %new = add <2 x i16> %partial, <i16 300, i16 -7>
  store <2 x i16> %new, ptr addrspace(1) %sum.at
  ret void
}

define i16 @range(<8 x i16> %values) {
  %high = call i16 @llvm.vector.reduce.smax(<8 x i16> %values)
  %low = call i16 @llvm.vector.reduce.smin(<8 x i16> %values)
  %range = sub i16 %high, %low
  ret i16 %range
}

define float @least(<3 x float> %values) {
  %least = call float @llvm.vector.reduce.fmin(<3 x float> %values)
  ret float %least
}
