// The rest makes a plugin of the above. NDEBUG must be as it was for LLVM:
//   c++ $(llvm-config --cxxflags) -DNDEBUG -shared -fPIC my.cpp -o my.so
//   llc -load ./my.so -global-isel in.ll
//   llc -load ./my.so -run-pass=legalizer in.mir

#include "llvm/CodeGen/GlobalISel/CSEInfo.h"
#include "llvm/CodeGen/GlobalISel/CSEMIRBuilder.h"
#include "llvm/CodeGen/GlobalISel/GISelValueTracking.h"
#include "llvm/CodeGen/GlobalISel/Legalizer.h"
#include "llvm/CodeGen/GlobalISel/LostDebugLocObserver.h"
#include "llvm/CodeGen/GlobalISel/Utils.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/MachineOptimizationRemarkEmitter.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include <cstdio>

#define HOW_TO_RUN "use -global-isel, or -run-pass=legalizer"

namespace {
/// Says so if llc ends without having asked for the exported rules.
struct Reminder {
  bool IsNeeded = true;
  ~Reminder() {
    if (IsNeeded)
      std::fputs("warning: the rules exported by gisel did not run; " HOW_TO_RUN
                 "\n",
                 stderr);
  }
} ReminderAtExit;

/// Runs LLVM's legalizer on the exported rules.
class ExportedLegalizer final : public MachineFunctionPass {
  DenseMap<const TargetSubtargetInfo *, std::unique_ptr<ExportedInfo>> Tables;

public:
  static inline char ID = 0;
  ExportedLegalizer() : MachineFunctionPass(ID) {
    ReminderAtExit.IsNeeded = false;
  }

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addRequired<TargetPassConfig>();
    Usage.addRequired<GISelCSEAnalysisWrapperPass>();
    Usage.addPreserved<GISelCSEAnalysisWrapperPass>();
    Usage.addRequired<GISelValueTrackingAnalysisLegacy>();
    getSelectionDAGFallbackAnalysisUsage(Usage);
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  MachineFunctionProperties getSetProperties() const override {
    return MachineFunctionProperties().setLegalized();
  }

  MachineFunctionProperties getClearedProperties() const override {
    return MachineFunctionProperties().setNoPHIs().setNoVRegs();
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (MF.getProperties().hasFailedISel())
      return false;
    const TargetSubtargetInfo &ST = MF.getSubtarget();
    if (!isExportedFor(ST))
      reportFatalUsageError(
          "these rules were not exported for the processor '" + ST.getCPU() +
          "'");
    std::unique_ptr<ExportedInfo> &Table = Tables[&ST];
    if (!Table)
      Table = std::make_unique<ExportedInfo>(ST);

    GISelCSEAnalysisWrapper &Wrapper =
        getAnalysis<GISelCSEAnalysisWrapperPass>().getCSEWrapper();
    GISelCSEInfo &CSEInfo =
        Wrapper.get(getAnalysis<TargetPassConfig>().getCSEConfig());
    CSEMIRBuilder Builder;
    Builder.setCSEInfo(&CSEInfo);
    LostDebugLocObserver Lost("gisel-legalizer");
    GISelValueTracking &Tracking =
        getAnalysis<GISelValueTrackingAnalysisLegacy>().get(MF);
#if LLVM_VERSION_MAJOR >= 23
    const auto Result = Legalizer::legalizeMachineFunction(
        MF, *Table, {&CSEInfo}, Lost, Builder, /*Libcalls=*/nullptr, &Tracking);
#else
    const auto Result = Legalizer::legalizeMachineFunction(
        MF, *Table, {&CSEInfo}, Lost, Builder, &Tracking);
#endif
    if (Result.FailedOn) {
      MachineOptimizationRemarkEmitter Remarks(MF, nullptr);
      reportGISelFailure(MF, Remarks, "gisel-legalize",
                         "unable to legalize instruction", *Result.FailedOn);
    }
    return Result.Changed;
  }
};

/// A target adds LLVM's legalizer in a way that allows no substitute, but that
/// pass skips a function that has failed. So each function counts as failed
/// from a Hide before it, until a Restore after it.
class Disguise : public MachineFunctionPass {
protected:
  static inline const Pass *Latest = nullptr;
  static inline const Pass *BeforeLegalizer = nullptr;
  static inline std::optional<MachineFunctionProperties> Saved;

  using MachineFunctionPass::MachineFunctionPass;

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
};

struct Hide final : Disguise {
  static inline char ID = 0;
  Hide() : Disguise(ID) { Latest = this; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (this == BeforeLegalizer) {
      Saved = MF.getProperties();
      MF.getProperties().setFailedISel();
    }
    return false;
  }
};

struct Restore final : Disguise {
  static inline char ID = 0;
  Restore() : Disguise(ID) { BeforeLegalizer = Latest; }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (!Saved)
      reportFatalUsageError(
          "the rules exported by gisel cannot take the legalizer's place in "
          "this pipeline; "
          "use -start-before=legalizer, or -run-pass=legalizer");
    MF.getProperties() = *std::exchange(Saved, std::nullopt);
    return false;
  }
};

/// Puts a Hide after each pass that may be the last before the legalizer.
struct HideInserter final : PassRegistrationListener {
  TargetPassConfig &Config;
  explicit HideInserter(TargetPassConfig &Config) : Config(Config) {}

  void passEnumerate(const PassInfo *Info) override {
    const StringRef Name = Info->getPassArgument();
    if (Name == "irtranslator" || Name == "localizer" ||
        Name == "loadstore-opt" || Name.contains("prelegalizer"))
      Config.insertPass(Info->getTypeInfo(), &Hide::ID);
  }
};

const void *const LLVMLegalizer = PassRegistry::getPassRegistry()
                                      ->getPassInfo(StringRef("legalizer"))
                                      ->getTypeInfo();

const RegisterTargetPassConfigCallback
    TakePlace([](TargetMachine &, PassManagerBase &, TargetPassConfig *Config) {
      HideInserter(*Config).enumeratePasses();
      Config->insertPass(LLVMLegalizer, &Restore::ID);
      Config->insertPass(LLVMLegalizer, &ExportedLegalizer::ID);
    });

RegisterPass<Hide> HideInfo("gisel-hide", "Hide from LLVM's legalizer");
RegisterPass<Restore> RestoreInfo("gisel-restore", "Stop hiding");

// The pass takes over the name of LLVM's, and has one of its own too.
RegisterPass<ExportedLegalizer> Info("legalizer", "Exported legalizer");
const char AliasID = 0;
const PassInfo Alias("Exported legalizer", "gisel-legalizer", &AliasID,
                     Info.getNormalCtor(), false, false);
const bool HasAlias =
    (PassRegistry::getPassRegistry()->registerPass(Alias), true);
} // namespace
