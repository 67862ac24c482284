target triple = "msp430"

@table = global [8 x i16] zeroinitializer

define ptr @tenth(i16 %i, i16, i16, i16, i16, i16, i16, i16, i16, ptr %p) "target-cpu"="msp430x" {
  %is_null = icmp eq ptr %p, null
  br i1 %is_null, label %early, label %late
early:
  ret ptr @table
late:
  %q = getelementptr i8, ptr %p, i16 %i
  ret ptr %q
}
