; Faults of AMDGPU's last combiner. `gisel audit` finds each, with --mtriple amdgcn --mcpu gfx900.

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
