; Every target's legalizer has to change this.
define i32 @odd_width(i32 %a, i32 %b) {
  %x = trunc i32 %a to i24
  %y = trunc i32 %b to i24
  %s = add i24 %x, %y
  %r = zext i24 %s to i32
  ret i32 %r
}
