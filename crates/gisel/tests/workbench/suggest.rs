//! `gisel suggest`.

use serde_json::Value;

use super::gisel;

/// Offers two templates for the average. The shorter one loses the carry.
const AVERAGES: &str = "
rules G_UAVGFLOOR {
  customFor(s8) with overflowing
  customFor(s16) with by_logic
}
expand overflowing(%dst, %a, %b) {
  %sum:type(%a) = G_ADD %a, %b
  %dst = call with_constant(G_LSHR, %sum, 1)
}
expand by_logic(%dst, %a, %b) {
  %both:type(%a) = G_AND %a, %b
  %either:type(%a) = G_XOR %a, %b
  %half:type(%a) = call with_constant(G_LSHR, %either, 1)
  %dst = G_ADD %both, %half
}";

/// Its xors together cost more than the load or the store, though each costs less.
const BYTES: &str = "name: f
body: |
  bb.0:
    %0:_(p1) = COPY $vgpr0_vgpr1
    %1:_(<8 x s8>) = G_LOAD %0 :: (load (<8 x s8>), addrspace 1)
    %2:_(<8 x s8>) = G_XOR %1, %1
    %3:_(<8 x s8>) = G_XOR %2, %1
    %4:_(<8 x s8>) = G_XOR %3, %2
    %5:_(<8 x s8>) = G_XOR %4, %3
    %6:_(<8 x s8>) = G_XOR %5, %4
    %7:_(<8 x s8>) = G_XOR %6, %5
    G_STORE %7, %0 :: (store (<8 x s8>), addrspace 1)
";

fn reason_for<'a>(search: &'a Value, template: &str) -> &'a Value {
    let dropped = search["dropped"].as_array().unwrap();
    &dropped.iter().find(|it| it["steps"][0]["answer"]["with"] == template).unwrap()["reason"]
}

#[test]
fn the_overlay_does_what_is_promised() {
    let found = gisel("suggest G_XOR '<16 x s8>' --depth 1 --json", "", "").json();
    let (search, overlay) = (&found["searches"][0], found["overlay"].as_str().unwrap());
    let best = &search["candidates"][0];
    assert_eq!(best["steps"][0]["answer"]["action"], "bitcast");
    assert!(best["count"].as_u64() < search["current"]["count"].as_u64());
    assert!(overlay.contains("With --frame registers its MIR is longer"), "{overlay}");

    let pasted =
        gisel("query G_XOR '<16 x s8>' --mcpu gfx9 --frame memory --json --rules RULES", overlay, "");
    assert_eq!(pasted.json()["results"][0]["count"], best["count"]);
}

#[test]
fn a_wrong_template_is_dropped_however_short_it_is() {
    let found =
        gisel("suggest G_UAVGFLOOR s32 --depth 1 --frame registers --json --rules RULES", AVERAGES, "");
    let found = found.json();
    assert_eq!(reason_for(&found["searches"][0], "overflowing"), "refuted");
    assert!(found["overlay"].as_str().unwrap().contains("customIf(typeIs(0, s32)) with by_logic"));
}

#[test]
fn a_chain_changes_the_step_after_the_first() {
    let found = gisel("suggest G_XOR '<3 x s8>' --depth 2 --json", "", "").json();
    let tried = ["candidates", "dropped"].map(|key| found["searches"][0][key].as_array().unwrap().clone());
    let second_types: Vec<_> =
        tried.iter().flatten().map(|it| &it["steps"][1]["query"]["types"][0]).collect();
    assert!(second_types.iter().any(|ty| ty.is_string()) && second_types.iter().all(|ty| *ty != "<3 x s8>"));
}

#[test]
fn files_are_searched_from_their_costliest_query() {
    let found = gisel("suggest - --queries 1 --depth 1 --json", "", BYTES).json();
    assert_eq!(found["searches"].as_array().unwrap().len(), 1);
    assert_eq!(found["searches"][0]["query"]["opcode"], "G_XOR");
    assert!(found["files"]["counts"][1].as_u64() < found["files"]["counts"][0].as_u64());
}
