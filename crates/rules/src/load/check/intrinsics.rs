//! Checks the `intrinsic` lines, once the `variants` that they use are final.

use std::sync::Arc;

use gisel_mir::{IntrinsicNames, Operand, Symbol};

use super::Checker;
use crate::expr::{Expr, Kind, List, Value};
use crate::intrinsic::{Intrinsics, Variants};
use crate::rule::one_line;
use crate::syntax::{Count, Decision, Line, Pattern, Setting};
use crate::{Origin, Result, limits};

impl Checker<'_> {
    /// Gives the table and its dialect the checked `intrinsics`.
    pub fn intrinsics(&mut self, mut intrinsics: Intrinsics) -> Result<()> {
        let mut variants: Vec<&Pattern> = intrinsics.variants.values().map(Arc::as_ref).collect();
        variants.sort_unstable_by_key(|pattern| pattern.span);
        variants.into_iter().flat_map(Pattern::settings).for_each(|setting| self.setting(setting));
        intrinsics.lines.retain(|line| self.line(line, &intrinsics.variants));
        let mut bytes = 0usize;
        for line in &intrinsics.lines {
            for pattern in &line.patterns {
                bytes = bytes.saturating_add(pattern.spelled_bytes(&intrinsics.variants));
                if bytes > limits::INTRINSIC_NAME_BYTES {
                    let limit = limits::INTRINSIC_NAME_BYTES;
                    let message = format!("spelled out, the names are past the limit of {limit} bytes");
                    return Err(self.error(pattern.span, message));
                }
            }
        }
        self.table.catalog = Arc::new(intrinsics);
        self.table.dialect.set_intrinsics(self.table.catalog.clone());
        Ok(())
    }

    /// Checks `line`, and tells whether all the variants that it uses exist.
    fn line(&mut self, line: &Line, variants: &Variants) -> bool {
        let (mut settings, mut is_complete) = (line.settings.to_vec(), true);
        settings.extend(line.patterns.iter().flat_map(Pattern::settings));
        settings.iter().for_each(|&setting| self.setting(setting));
        for name in line.patterns.iter().flat_map(Pattern::references) {
            match variants.get(&name.symbol) {
                Some(pattern) => settings.extend(pattern.settings()),
                None => self.unknown(name.span, "variants", variants.keys().map(|name| name.as_str())),
            }
            is_complete &= variants.contains_key(&name.symbol);
        }
        for group in line.operands.iter().flat_map(|list| &list.groups) {
            if let Count::Setting(name) = group.count
                && is_complete
                && settings.iter().all(|setting| setting.name != name.symbol)
            {
                self.unknown(name.span, "setting", settings.iter().map(|setting| setting.name.as_str()));
            }
        }
        if let Some(Decision::Rule(rule)) = line.decision {
            self.rule(rule, None);
            let text = |pattern: &Pattern| Symbol::new(&one_line(pattern.source.text(pattern.span)));
            self.table.intrinsics.extend(line.patterns.iter().map(|pattern| (text(pattern), rule)));
        }
        is_complete
    }

    fn setting(&mut self, setting: Setting) {
        self.template_only = None;
        self.expect(setting.value, Kind::Any);
        self.refuse_template_only(self.table.code[setting.value].span, "this setting sees no instruction");
    }

    /// If a user's template calls an intrinsic with these `operands`, gives it the name that llc prints.
    pub(super) fn drop_type_suffix(&mut self, operands: List) {
        let Some(&first) = self.table.code[operands].first() else { return };
        let node = &mut self.table.code.nodes[first.0 as usize];
        if let Expr::Constant(Value::Operand(Operand::Intrinsic(name))) = &mut node.expr
            && self.table.sources.source(node.span).origin == Origin::User
        {
            *name = self.table.catalog.resolve(*name).unwrap_or(*name);
        }
    }
}
