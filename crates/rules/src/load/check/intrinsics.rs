//! Checks the `intrinsic` lines, once the `variants` that they use are final.

use std::sync::Arc;

use gisel_mir::{IntrinsicNames, Operand};

use super::Checker;
use crate::expr::{Expr, Kind, List, Value};
use crate::intrinsic::{Intrinsics, Variants};
use crate::syntax::{Count, Decision, Line, Pattern, Setting};
use crate::{Origin, Result, limits};

impl Checker<'_> {
    /// Checks `intrinsics`, and drops the lines that use unknown variants.
    pub fn intrinsics(&mut self, intrinsics: &mut Intrinsics) -> Result<()> {
        let mut variants: Vec<&Pattern> = intrinsics.variants.values().map(Arc::as_ref).collect();
        variants.sort_unstable_by_key(|pattern| pattern.span);
        variants.into_iter().flat_map(Pattern::settings).for_each(|setting| self.setting(setting));
        intrinsics.lines.retain(|line| self.line(line, &intrinsics.variants));
        let all = intrinsics.lines.iter().flat_map(|line| &line.patterns);
        let mut all = all.chain(intrinsics.variants.values().map(Arc::as_ref));
        if all.any(|pattern| pattern.source.origin == Origin::User) {
            self.limit_names(intrinsics)
        } else {
            Ok(())
        }
    }

    fn limit_names(&self, intrinsics: &Intrinsics) -> Result<()> {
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
            self.rule(self.table.rule(rule));
        }
        is_complete
    }

    fn setting(&mut self, setting: Setting) {
        self.template_only = None;
        self.expect(setting.value, Kind::Any);
        self.refuse_template_only(self.code[setting.value].span, "this setting sees no instruction");
    }

    /// If a user's template calls an intrinsic with these `operands`, gives it the name that llc prints.
    pub(super) fn drop_type_suffix(&mut self, operands: List) {
        let Some(&first) = self.code[operands].first() else { return };
        let node = &mut self.code[first];
        if let Expr::Constant(Value::Operand(Operand::Intrinsic(name))) = &mut node.expr
            && self.table.sources.source(node.span).origin == Origin::User
        {
            *name = self.table.catalog.resolve(*name).unwrap_or(*name);
        }
    }
}
