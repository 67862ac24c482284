// The rest makes a plugin of the above. NDEBUG must be as it was for LLVM itself:
//   c++ $(llvm-config --cxxflags) -DNDEBUG -shared -fPIC plugin.cpp -o plugin.so
//   llc -load ./plugin.so -run-pass=gisel-legalizer in.mir

#include "llvm/CodeGen/GlobalISel/CSEInfo.h"
#include "llvm/CodeGen/GlobalISel/CSEMIRBuilder.h"
#include "llvm/CodeGen/GlobalISel/Legalizer.h"
#include "llvm/CodeGen/GlobalISel/LostDebugLocObserver.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Config/llvm-config.h"

namespace {
/// The exported rules, laid over the target's.
class OverlayInfo final : public LegalizerInfo {
  const LegalizerInfo &Target;

public:
  explicit OverlayInfo(const TargetSubtargetInfo &ST) : Target(*ST.getLegalizerInfo()) {
    const SmallVector<unsigned> Overlaid = addRules(*this, ST, Target);
    for (unsigned Opcode = PRE_ISEL_GENERIC_OPCODE_START; Opcode <= PRE_ISEL_GENERIC_OPCODE_END; ++Opcode) {
      if (is_contained(Overlaid, Opcode))
        continue;
      inherit(getActionDefinitionsBuilder(Opcode), Target);
    }
  }

  bool legalizeCustom(LegalizerHelper &Helper, MachineInstr &MI, LostDebugLocObserver &Lost) const override {
    const std::optional<bool> Done = legalizeByTemplate(Helper, MI, Target);
    return Done ? *Done : Target.legalizeCustom(Helper, MI, Lost);
  }

  bool legalizeIntrinsic(LegalizerHelper &Helper, MachineInstr &MI) const override {
    return Target.legalizeIntrinsic(Helper, MI);
  }

  unsigned getExtOpcodeForWideningConstant(LLT Small) const override {
    return Target.getExtOpcodeForWideningConstant(Small);
  }
};

/// Runs LLVM's legalizer on those rules.
class OverlayLegalizer final : public MachineFunctionPass {
  DenseMap<const TargetSubtargetInfo *, std::unique_ptr<OverlayInfo>> Tables;

public:
  static inline char ID = 0;
  OverlayLegalizer() : MachineFunctionPass(ID) {}

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<TargetPassConfig>();
    Usage.addRequired<GISelCSEAnalysisWrapperPass>();
    Usage.addRequired<GISelValueTrackingAnalysisLegacy>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  MachineFunctionProperties getSetProperties() const override { return MachineFunctionProperties().setLegalized(); }

  MachineFunctionProperties getClearedProperties() const override {
    return MachineFunctionProperties().setNoPHIs().setNoVRegs();
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (MF.getProperties().hasFailedISel())
      return false;
    const TargetSubtargetInfo &ST = MF.getSubtarget();
    if (!isExportedFor(ST))
      report_fatal_error("these rules were not exported for the processor '" + ST.getCPU() + "'", false);
    std::unique_ptr<OverlayInfo> &Table = Tables[&ST];
    if (!Table)
      Table = std::make_unique<OverlayInfo>(ST);

    GISelCSEAnalysisWrapper &Wrapper = getAnalysis<GISelCSEAnalysisWrapperPass>().getCSEWrapper();
    GISelCSEInfo &CSEInfo = Wrapper.get(getAnalysis<TargetPassConfig>().getCSEConfig());
    CSEMIRBuilder Builder;
    Builder.setCSEInfo(&CSEInfo);
    LostDebugLocObserver Lost("gisel-legalizer");
    GISelValueTracking &Tracking = getAnalysis<GISelValueTrackingAnalysisLegacy>().get(MF);
#if LLVM_VERSION_MAJOR >= 23
    const auto Result =
        Legalizer::legalizeMachineFunction(MF, *Table, {&CSEInfo}, Lost, Builder, /*Libcalls=*/nullptr, &Tracking);
#else
    const auto Result = Legalizer::legalizeMachineFunction(MF, *Table, {&CSEInfo}, Lost, Builder, &Tracking);
#endif
    if (Result.FailedOn) {
      MachineOptimizationRemarkEmitter Remarks(MF, nullptr);
      reportGISelFailure(MF, Remarks, "gisel-legalize", "unable to legalize instruction", *Result.FailedOn);
    }
    return Result.Changed;
  }
};

RegisterPass<OverlayLegalizer> Registration("gisel-legalizer", "Legalizer with rules exported by gisel");
} // namespace
