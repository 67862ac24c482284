namespace {
/// The exported rules, laid over the target's.
class ExportedInfo final : public LegalizerInfo {
  const LegalizerInfo &Target;

public:
  explicit ExportedInfo(const TargetSubtargetInfo &ST)
      : Target(*ST.getLegalizerInfo()) {
    addRules(*this, ST, Target);
    for (unsigned Opcode = PRE_ISEL_GENERIC_OPCODE_START;
         Opcode <= PRE_ISEL_GENERIC_OPCODE_END; ++Opcode)
      if (!hasNewRules(Opcode))
        inherit(getActionDefinitionsBuilder(Opcode), Target);
  }

  bool legalizeCustom(LegalizerHelper &Helper, MachineInstr &MI,
                      LostDebugLocObserver &Lost) const override {
    const std::optional<bool> Done = legalizeByTemplate(Helper, MI, Target);
    return Done ? *Done : Target.legalizeCustom(Helper, MI, Lost);
  }

  bool legalizeIntrinsic(LegalizerHelper &Helper,
                         MachineInstr &MI) const override {
    const auto Done = legalizeIntrinsicByTemplate(Helper, MI, Target);
    return Done ? *Done : Target.legalizeIntrinsic(Helper, MI);
  }

  unsigned getExtOpcodeForWideningConstant(LLT Small) const override {
    return Target.getExtOpcodeForWideningConstant(Small);
  }
};
} // namespace
