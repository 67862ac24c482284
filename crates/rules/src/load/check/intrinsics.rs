//! Checks the `intrinsic` lines, once the `variants` that they use are final.

use std::sync::Arc;

use gisel_mir::{IntrinsicNames, Operand, Symbol};

use super::Checker;
use crate::intrinsic::Intrinsics;
use crate::resolved::{Expr, Kind, Value};
use crate::rule::one_line;
use crate::syntax::{Count, Decision, Line, List, Pattern, Setting};
use crate::{Origin, Result, limits};

impl Checker<'_> {
    /// Gives the table and its dialect the checked `intrinsics`.
    pub fn intrinsics(&mut self, intrinsics: Intrinsics) -> Result<()> {
        let mut variants: Vec<&Pattern> = intrinsics.variants.values().map(Arc::as_ref).collect();
        variants.sort_unstable_by_key(|pattern| (pattern.span.file, pattern.span.start));
        variants.into_iter().flat_map(Pattern::settings).try_for_each(|setting| self.setting(setting))?;
        let mut bytes = 0usize;
        for line in &intrinsics.lines {
            self.line(line, &intrinsics)?;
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

    fn line(&mut self, line: &Line, intrinsics: &Intrinsics) -> Result<()> {
        let mut settings = line.settings.to_vec();
        settings.extend(line.patterns.iter().flat_map(Pattern::settings));
        settings.iter().try_for_each(|&setting| self.setting(setting))?;
        for name in line.patterns.iter().flat_map(Pattern::references) {
            let known = intrinsics.variants.keys().map(|name| name.as_str());
            let unknown = || self.table.program.sources.unknown(name.span, "variants", known);
            settings.extend(intrinsics.variants.get(&name.symbol).ok_or_else(unknown)?.settings());
        }
        for group in line.operands.iter().flat_map(|list| &list.groups) {
            if let Count::Setting(name) = group.count
                && settings.iter().all(|setting| setting.name != name.symbol)
            {
                let known = settings.iter().map(|setting| setting.name.as_str());
                return Err(self.table.program.sources.unknown(name.span, "setting", known));
            }
        }
        if let Some(Decision::Rule(rule)) = line.decision {
            self.rule(rule, None)?;
            let text = |pattern: &Pattern| Symbol::new(&one_line(pattern.source.text(pattern.span)));
            self.table.intrinsics.extend(line.patterns.iter().map(|pattern| (text(pattern), rule)));
        }
        Ok(())
    }

    fn setting(&mut self, setting: Setting) -> Result<()> {
        self.template_only = None;
        self.expect(setting.value, Kind::Any)?;
        self.template_only.map_or(Ok(()), |span| Err(self.error(span, "only a template can use this")))
    }

    /// If a user's template calls an intrinsic with these `operands`, gives it the name that llc prints.
    pub(super) fn drop_type_suffix(&mut self, operands: List) {
        let program = &mut self.table.program;
        let Some(&first) = program[operands].first() else { return };
        let node = &mut program.code.nodes[first.0 as usize];
        if let Expr::Constant(Value::Operand(Operand::Intrinsic(name))) = &mut node.expr
            && program.sources.source(node.span).origin == Origin::User
        {
            *name = self.table.catalog.resolve(*name).unwrap_or(*name);
        }
    }
}
