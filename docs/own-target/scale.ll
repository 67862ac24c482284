; ModuleID = 'scale.c'
source_filename = "scale.c"
target datalayout = "e-m:e-p:16:16-i32:16-i64:16-f32:16-f64:16-a:8-n8:16-S16"
target triple = "msp430"

; Function Attrs: nofree norecurse nosync nounwind optsize memory(argmem: readwrite)
define dso_local zeroext i8 @scale(ptr noundef captures(none) %0, i8 noundef zeroext %1, i8 noundef zeroext %2, i8 noundef zeroext %3) local_unnamed_addr #0 {
  %5 = icmp eq i8 %1, 0
  br i1 %5, label %27, label %6

6:                                                ; preds = %4
  %7 = zext i8 %2 to i16
  %8 = zext i8 %3 to i16
  %9 = zext i8 %1 to i16
  br label %10

10:                                               ; preds = %6, %10
  %11 = phi i16 [ 0, %6 ], [ %21, %10 ]
  %12 = phi i16 [ 0, %6 ], [ %20, %10 ]
  %13 = getelementptr inbounds nuw i8, ptr %0, i16 %11
  %14 = load i8, ptr %13, align 1
  %15 = zext i8 %14 to i16
  %16 = mul nuw i16 %15, %7
  %17 = udiv i16 %16, %8
  %18 = trunc i16 %17 to i8
  store i8 %18, ptr %13, align 1
  %19 = and i16 %17, 255
  %20 = add i16 %19, %12
  %21 = add nuw nsw i16 %11, 1
  %22 = icmp eq i16 %21, %9
  br i1 %22, label %23, label %10, !llvm.loop !1

23:                                               ; preds = %10
  %24 = zext i8 %1 to i16
  %25 = udiv i16 %20, %24
  %26 = trunc i16 %25 to i8
  br label %27

27:                                               ; preds = %4, %23
  %28 = phi i8 [ %26, %23 ], [ 0, %4 ]
  ret i8 %28
}

attributes #0 = { nofree norecurse nosync nounwind optsize memory(argmem: readwrite) "no-trapping-math"="true" "stack-protector-buffer-size"="8" }

!llvm.module.flags = !{!0}

!0 = !{i32 1, !"wchar_size", i32 2}
!1 = distinct !{!1, !2}
!2 = !{!"llvm.loop.mustprogress"}
