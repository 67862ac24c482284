use gisel_mir::{ApInt, Module};

use crate::dialect;

const MODULE: &str = r#"--- |
  target triple = "tiny-none-os"
  %pair = type { i8, <3 x float>, [3 x ptr addrspace(3)] }
  %endless = type { %endless, %endless }
  @pairs = internal addrspace(3) global [2 x %pair] poison ; align 64
  @"caf\C3\A9" = external hidden addrspace(4) constant <{ i8, i64 }>, align 2, !absolute_symbol !3
  @text = weak global { [2 x i8], i16 } { [2 x i8] c"}\00", i16 1 }, section "align", align 32
  @endless = global %endless zeroinitializer
  declare extern_weak void @outside() #1
  define amdgpu_kernel { i32 } @f(i24 inreg, ptr addrspace(4) byref(%pair) align 64 %s,
                                  ptr captures(none) %1) #0 "own"="1" !reqd_work_group_size !1 {
    ret { i32 } poison
  }
  attributes #0 = { optnone memory(argmem: read) "target-cpu"="fast" "bare" }
  attributes #1 = { "target-cpu"="slow" }
  !llvm.module.flags = !{!2}
  !0 = !{i8 -2, i8 5}
  !1 = distinct !{i32 64, i32 1, i32 1}
  !2 = !{i32 1, !"version", i32 500}
  !3 = !{i32 16, i32 17}
  !4 = !{!"m0"}
"#;

#[test]
fn metadata() {
    let module = Module::split("test.mir", MODULE).unwrap();
    let ir = module.ir();
    assert_eq!(ir.triple(), Some("tiny-none-os"));
    assert_eq!((ir.module_flag("version"), ir.module_flag("other")), (Some(500), None));
    assert_eq!(ir.range("!0".into()), Some(vec![(ApInt::new(8, 254), ApInt::new(8, 5))]));
    assert_eq!(ir.range("!{i8 -2, i8 5}".into()), ir.range("!0".into()));
    assert_eq!((ir.range("!1".into()), ir.range("!9".into())), (None, None));
    assert_eq!(ir.metadata_string("!4".into()), Some("m0"));
}

#[test]
fn globals() {
    let (module, dialect) = (Module::split("test.mir", MODULE).unwrap(), dialect());
    let global = |name| module.ir().global(name).unwrap();
    let layout =
        |name| (global(name).address_space, global(name).size(&dialect), global(name).align(&dialect));
    assert_eq!([layout("pairs"), layout("café"), layout("text")], [(3, 96, 16), (4, 9, 2), (0, 4, 32)]);

    let linking = |name| (global(name).is_external, global(name).is_dso_local);
    assert_eq!([linking("pairs"), linking("café")], [(false, true), (true, true)]);
    assert_eq!([linking("text"), linking("outside")], [(false, false); 2]);
    assert_eq!(global(r#""caf\C3\A9""#).absolute_symbol, Some((ApInt::new(32, 16), ApInt::new(32, 17))));
    assert_eq!(global("endless").ty, None);
}

#[test]
fn functions() {
    let module = Module::split("test.mir", MODULE).unwrap();
    let f = module.ir().function("f").unwrap();
    assert_eq!(f.calling_convention(), "amdgpu_kernel");
    let values = ["target-cpu", "own", "bare", "optnone", "read"].map(|key| f.attribute(key));
    assert_eq!(values, [Some("fast"), Some("1"), Some(""), Some(""), None]);
    assert_eq!(f.metadata_ints("reqd_work_group_size"), Some(&[64, 1, 1][..]));

    assert_eq!(f.argument("0").unwrap().size(&dialect()), 4);
    assert_eq!(["s", "1"].map(|name| f.argument(name).unwrap().address_space()), [Some(4), Some(0)]);
    assert_eq!([f.argument("pair"), f.argument("2")], [None, None]);
    let outside = module.ir().function("outside").unwrap();
    assert_eq!((outside.calling_convention(), outside.attribute("target-cpu")), ("ccc", Some("slow")));
    assert!(module.ir().function("pairs").is_none());
}
