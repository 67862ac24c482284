; Faults of AMDGPU's own passes. `gisel audit` finds each, with --mtriple amdgcn --mcpu gfx900.

; For a NaN it gives 2, not 4.
define float @median(float %a) {
  %m = call float @llvm.minimumnum.f32(float %a, float 4.0)
  %r = call float @llvm.maximumnum.f32(float %m, float 2.0)
  ret float %r
}

; For a NaN it gives 0, not 1.
define float @clamp(float %a) {
  %m = call float @llvm.minimumnum.f32(float %a, float 1.0)
  %r = call float @llvm.maximumnum.f32(float %m, float 0.0)
  ret float %r
}

; Only the outer operation never sees a NaN, but the clamp gets its flag.
define float @clamp_of_nan(float %a) {
  %m = call float @llvm.maximumnum.f32(float %a, float 0.0)
  %r = call nnan float @llvm.minimumnum.f32(float %m, float 1.0)
  ret float %r
}

; The load moves below the store, so it gives 0.
define <2 x i16> @load_over_store(ptr addrspace(1) %p, <2 x i16> %v) {
  %x = load i16, ptr addrspace(1) %p
  store i16 0, ptr addrspace(1) %p
  %r = insertelement <2 x i16> %v, i16 %x, i32 0
  ret <2 x i16> %r
}

; The memory is read twice.
define <2 x i16> @volatile_half(ptr addrspace(1) %p, <2 x i16> %v) {
  %x = load volatile i16, ptr addrspace(1) %p
  %r = insertelement <2 x i16> %v, i16 %x, i32 0
  ret <2 x i16> %r
}

; For 2 it gives %b, not %c.
define amdgpu_ps float @uniform_truncation(i32 inreg %a, float %b, float %c) {
  %t = trunc i32 %a to i1
  %r = select i1 %t, float %b, float %c
  ret float %r
}

; The low lane is shifted by all 32 bits of %b, which is poison unless the high lane is 0.
define amdgpu_ps i32 @packed_shift(<2 x i16> inreg %a, <2 x i16> inreg %b) {
  %s = shl <2 x i16> %a, %b
  %r = bitcast <2 x i16> %s to i32
  ret i32 %r
}

; For 0x80000000 the shift overflows in 32 bits, but not in 64.
define i64 @narrowed_shift(i32 %a) {
  %h = lshr i32 %a, 2
  %x = zext i32 %h to i64
  %r = shl nsw i64 %x, 2
  ret i64 %r
}

; The median of a NaN, 1 and 2 is the minimum, so this is -1. With the signs moved inside, it is -2.
define float @negated_median(float %a, float %b, float %c) {
  %m = call float @llvm.amdgcn.fmed3.f32(float %a, float %b, float %c)
  %r = fneg float %m
  ret float %r
}

; Each half is selected as a float with `nnan`, but the low half of a number can look like a NaN.
define double @split_select(i1 %c, double %a, double %b) {
  %r = select nnan i1 %c, double %a, double %b
  ret double %r
}

; The lanes of bfloats go into a vector of integers with no cast.
define <6 x i16> @lanes_of_another_kind(<6 x bfloat> %a, <6 x i16> %b, i32 inreg %n) {
entry:
  br label %loop
loop:
  %v = phi <6 x bfloat> [ %a, %entry ], [ %next, %loop ]
  %i = bitcast <6 x bfloat> %v to <6 x i16>
  %r = add <6 x i16> %i, %b
  %next = bitcast <6 x i16> %r to <6 x bfloat>
  %again = icmp eq i32 %n, 7
  br i1 %again, label %loop, label %exit
exit:
  ret <6 x i16> %r
}

; The high word is extended from the low one, so for 1 it gives 0x100000001.
define i64 @wide_extension(i64 %a) {
  %t = trunc i64 %a to i48
  %r = sext i48 %t to i64
  ret i64 %r
}

; It ends in a `disjoint` or, whose operands are widened with undefined bits.
define amdgpu_ps i16 @uniform_disjoint(i16 inreg %a, i16 inreg %b) {
  %r = call i16 @llvm.fshl.i16(i16 %a, i16 %b, i16 8)
  ret i16 %r
}
