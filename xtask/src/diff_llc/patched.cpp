// Stands for a target's LegalizerInfo after a patch has been applied to it. It
// declares the opcodes in the groups that the real one has.

#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"

using namespace llvm;

/// Adds the rules that the target has for \p Opcode, whichever opcode asks.
static void copyRules(LegalizeRuleSet &Rules, const TargetSubtargetInfo &ST,
                      unsigned Opcode, bool LowerIsCustom) {
  using namespace LegalizeActions;
  const LegalizeRuleSet *Old =
      &ST.getLegalizerInfo()->getActionDefinitions(Opcode);
  const auto Is = [=](LegalizeAction Action) {
    return [=](const LegalityQuery &Query) {
      return Old->apply(Query).Action == Action;
    };
  };
  const auto Change = [=](const LegalityQuery &Query) {
    return std::pair(Old->apply(Query).TypeIdx, Old->apply(Query).NewType);
  };
  if (LowerIsCustom)
    Rules.customIf(Is(Lower));
  Rules.legalIf(Is(Legal))
      .widenScalarIf(Is(WidenScalar), Change)
      .narrowScalarIf(Is(NarrowScalar), Change)
      .fewerElementsIf(Is(FewerElements), Change)
      .moreElementsIf(Is(MoreElements), Change)
      .bitcastIf(Is(Bitcast), Change)
      .lowerIf(Is(Lower), Change)
      .libcallIf(Is(Libcall))
      .customIf(Is(Custom));
}

// PATCH

namespace {
class ExportedInfo final : public LegalizerInfo {
  const LegalizerInfo &Target;

public:
  explicit ExportedInfo(const TargetSubtargetInfo &ST)
      : Target(*ST.getLegalizerInfo()) {
    addRules(*this, ST);
    DenseMap<unsigned, unsigned> Holders;
    for (unsigned Opcode = PRE_ISEL_GENERIC_OPCODE_START;
         Opcode <= PRE_ISEL_GENERIC_OPCODE_END; ++Opcode) {
      if (is_contained(TakenOut, Opcode))
        continue;
      const auto [Holder, IsFirst] =
          Holders.try_emplace(Target.getActionDefinitionsIdx(Opcode), Opcode);
      if (IsFirst)
        copyRules(getActionDefinitionsBuilder(Opcode), ST, Opcode, false);
      else
        aliasActionDefinitions(Holder->second, Opcode);
    }
  }

  bool legalizeCustom(LegalizerHelper &Helper, MachineInstr &MI,
                      LostDebugLocObserver &Lost) const override {
    const std::optional<bool> Done = legalizeByTemplate(Helper, MI);
    return Done ? *Done : Target.legalizeCustom(Helper, MI, Lost);
  }

  bool legalizeIntrinsic(LegalizerHelper &Helper,
                         MachineInstr &MI) const override {
    const std::optional<bool> Done = legalizeIntrinsicByTemplate(Helper, MI);
    return Done ? *Done : Target.legalizeIntrinsic(Helper, MI);
  }
};
} // namespace
