; Faults that only the oldest processors meet. `gisel audit` finds each, with --mtriple amdgcn --mcpu hawaii.

; For -0 and +0 it gives +0.
define float @legacy_minimum(float %a, float %b) {
  %c = fcmp ole float %a, %b
  %r = select i1 %c, float %a, float %b
  ret float %r
}

; A signalling NaN stays one.
define half @canonical_half(half %a) {
  %r = call half @llvm.canonicalize.f16(half %a)
  ret half %r
}
