; Faults of the combiner that all targets share. `gisel audit` finds each, with --mtriple aarch64.

; For +0.0 it gives +0.0, not -0.0, and it quiets a signalling NaN.
define float @select_of_zero(float %a) {
  %above = fcmp ugt float %a, -0.0
  %r = select i1 %above, float %a, float -0.0
  ret float %r
}

; a = 0, b = 0 and c = 1 give 0 + -1, which does not wrap. 0 - 1 does.
define i32 @sum_of_differences(i32 %a, i32 %b, i32 %c) {
  %d = sub i32 %a, %b
  %e = sub i32 %b, %c
  %r = add nuw i32 %d, %e
  ret i32 %r
}

; The same inputs.
define i32 @sum_that_cancels(i32 %a, i32 %b, i32 %c) {
  %s = add i32 %a, %c
  %d = sub i32 %b, %s
  %r = add nuw i32 %a, %d
  ret i32 %r
}

; a = 0, b = 1 and c = 0 give -1 - 0, which does not wrap. 0 - 1 does.
define i32 @difference_that_cancels(i32 %a, i32 %b, i32 %c) {
  %d = sub i32 %b, %c
  %e = sub i32 %a, %d
  %r = sub nuw i32 %e, %c
  ret i32 %r
}

; a = -128 and b = 16 give 127 - 112, which does not overflow. b - a does.
define i8 @difference_of_difference(i8 %a, i8 %b) {
  %d = sub i8 %a, %b
  %r = sub nsw i8 127, %d
  ret i8 %r
}

; a = 0 and b = 1 give 0 + -1, which does not wrap. 0 - 1 does.
define i32 @sum_of_shifted_negation(i32 %a, i32 %b, i32 %c) {
  %n = sub i32 0, %b
  %s = shl i32 %n, %c
  %r = add nuw i32 %a, %s
  ret i32 %r
}

; 1 * -1 does not wrap. 0 - 1 does.
define i32 @negation(i32 %a) {
  %r = mul nuw i32 %a, -1
  ret i32 %r
}

; The first shift may lose bits, but the merged one has the flag of the second.
define i32 @left_shifts(i32 %a) {
  %s = shl i32 %a, 3
  %r = shl nuw i32 %s, 4
  ret i32 %r
}

define i32 @logical_shifts(i32 %a) {
  %s = lshr i32 %a, 3
  %r = lshr exact i32 %s, 4
  ret i32 %r
}

define i32 @arithmetic_shifts(i32 %a) {
  %s = ashr i32 %a, 3
  %r = ashr exact i32 %s, 4
  ret i32 %r
}

; The store is erased.
define void @volatile_store_of_poison(ptr %p) {
  store volatile i32 poison, ptr %p
  ret void
}
