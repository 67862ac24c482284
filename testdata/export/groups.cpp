// Prints the opcodes that a back end of LLVM declares together, as gisel keeps
// them in targets/*/llvm. The arguments are a triple and its processors.

#include "llvm/CodeGen/GlobalISel/LegalizerInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <map>
#include <set>

using namespace llvm;

/// The opcode that holds the rules comes first.
using Group = std::vector<std::string>;

static void addGroups(const TargetSubtargetInfo &ST, std::set<Group> &Groups) {
  const unsigned First = TargetOpcode::PRE_ISEL_GENERIC_OPCODE_START;
  const unsigned Last = TargetOpcode::PRE_ISEL_GENERIC_OPCODE_END;
  std::map<unsigned, Group> ByHolder;
  for (unsigned Opcode = First; Opcode <= Last; ++Opcode) {
    unsigned Index = ST.getLegalizerInfo()->getActionDefinitionsIdx(Opcode);
    Group &Members = ByHolder[Index];
    Members.insert(First + Index == Opcode ? Members.begin() : Members.end(),
                   ST.getInstrInfo()->getName(Opcode).str());
  }
  for (const auto &[Index, Members] : ByHolder)
    Groups.insert(Members);
}

int main(int Count, char **Arguments) {
  InitializeAllTargetInfos();
  InitializeAllTargets();
  InitializeAllTargetMCs();
  const Triple TT(Arguments[1]);
  std::string Error;
  const Target *Found = TargetRegistry::lookupTarget(TT, Error);
  if (!Found)
    reportFatalUsageError(Twine(Error));
  std::unique_ptr<TargetMachine> TM(
      Found->createTargetMachine(TT, "", "", TargetOptions(), std::nullopt));
  LLVMContext Context;
  Module M("groups", Context);
  FunctionType *Type = FunctionType::get(Type::getVoidTy(Context), false);
  Function *F = Function::Create(Type, Function::ExternalLinkage, "f", M);
  std::set<Group> Groups;
  for (const char *Processor : ArrayRef(Arguments, Count).drop_front(2)) {
    F->addFnAttr("target-cpu", Processor);
    addGroups(*TM->getSubtargetImpl(*F), Groups);
  }
  std::map<std::string, unsigned> Mentions;
  for (const Group &Members : Groups)
    for (const std::string &Opcode : Members)
      ++Mentions[Opcode];
  // An opcode that stands alone is listed only if it does not always.
  for (const Group &Members : Groups)
    if (Members.size() > 1 || Mentions[Members[0]] > 1)
      outs() << join(Members, " ") << '\n';
}
