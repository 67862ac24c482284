//! Finds the functions in the text of LLVM IR, as LLVM's tools lay it out.

use std::ops::Range;

use regex_lite::Regex;

/// The name of each function that `ir` defines, and where its parameters start.
pub(super) fn definitions(ir: &str) -> Vec<(String, usize)> {
    let start = Regex::new(r#"(?m)^\s*define [^@]*@("[^"]*"|[-\w$.]+)\("#).expect("the pattern is valid");
    let names = start.captures_iter(ir).filter_map(|found| found.get(1));
    names.map(|name| (unquoted(name.as_str()), name.end())).collect()
}

/// The lines of a function's body, if its braces end one line and start another.
pub(super) fn body_of(ir: &str, function: &str) -> Option<Range<usize>> {
    let all = definitions(ir);
    let place = all.iter().position(|(name, _)| name == function)?;
    let (from, to) = (all[place].1, all.get(place + 1).map_or(ir.len(), |next| next.1));
    let braces = Regex::new(r"(?s)\{[ \t\r]*\n(.*?)\n\}").expect("the pattern is valid");
    let body = braces.captures(&ir[from..to])?.get(1)?;
    Some(from + body.start()..from + body.end())
}

/// Replaces a function, signature and all, with one that does nothing.
pub(super) fn blank(ir: &mut String, function: &str) -> Option<()> {
    let (body, (_, parameters)) =
        (body_of(ir, function)?, definitions(ir).into_iter().find(|it| it.0 == function)?);
    let start = ir[..parameters].rfind('\n').map_or(0, |end| end + 1);
    let name = &ir[start + ir[start..parameters].find('@')?..parameters];
    ir.replace_range(start..body.end, &format!("define void {name}() {{\n  unreachable"));
    Some(())
}

/// The name that LLVM IR spells as `f` or as `"a\22b"`.
pub(super) fn unquoted(name: &str) -> String {
    let (mut bytes, mut rest) = (Vec::new(), name.trim_matches('"'));
    while let Some((plain, escaped)) = rest.split_once('\\') {
        let byte = escaped.get(..2).and_then(|digits| u8::from_str_radix(digits, 16).ok());
        bytes.extend(plain.bytes().chain([byte.unwrap_or(b'\\')]));
        rest = escaped.get(if byte.is_some() { 2 } else { 1 }..).unwrap_or_default();
    }
    String::from_utf8_lossy(&[&bytes, rest.as_bytes()].concat()).into_owned()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_body_never_reaches_into_the_next_function() {
        let ir = "define void @f() { ret void }\ndefine { i1 } @\"a\\22b\"(i1 %x) #0 {\r\n  ret { i1 } poison\n}\n";
        assert_eq!(body_of(ir, "a\"b").map(|body| &ir[body]), Some("  ret { i1 } poison"));
        assert_eq!(body_of(ir, "f"), None);
    }

    #[test]
    fn a_blanked_function_keeps_only_its_name() {
        let mut ir = "; first\ndefine i8 @\"a b\"(i8 %x) #0 {\n  ret i8 %x\n}\n".to_owned();
        blank(&mut ir, "a b").unwrap();
        assert_eq!(ir, "; first\ndefine void @\"a b\"() {\n  unreachable\n}\n");
    }
}
