define float @f(float %a, float %b, i32 inreg %n) {
entry:
  %is_zero = icmp eq i32 %n, 0
  br i1 %is_zero, label %other, label %join
other:
  br label %join
join:
  %r = phi nsz float [ %a, %entry ], [ %b, %other ]
  ret float %r
}
