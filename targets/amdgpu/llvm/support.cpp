/// Whether the f32 in \p Reg comes from something that cannot give a denormal.
static bool checkNeverDenormal(const MachineInstr &MI, Register Reg) {
  const MachineRegisterInfo &MRI = MI.getMF()->getRegInfo();
  const MachineInstr *Def = Reg.isVirtual() ? MRI.getVRegDef(Reg) : nullptr;
  switch (Def ? Def->getOpcode() : unsigned(COPY)) {
  case G_FSQRT:
    return true;
  case G_FFREXP:
    return Def->getOperand(0).getReg() == Reg;
  case G_FPEXT:
#if LLVM_VERSION_MAJOR >= 23
    return MRI.getType(Def->getOperand(1).getReg()) == LLT::floatIEEE(16);
#else
    return MRI.getType(Def->getOperand(1).getReg()) == LLT::scalar(16);
#endif
  case G_INTRINSIC:
    return is_contained<Intrinsic::ID>(
        {Intrinsic::amdgcn_sqrt, Intrinsic::amdgcn_log,
         Intrinsic::amdgcn_log_clamp, Intrinsic::amdgcn_exp2,
         Intrinsic::amdgcn_frexp_mant},
        cast<GIntrinsic>(Def)->getIntrinsicID());
  default:
    return false;
  }
}

//---

static bool checkDenormalInputsAreZero(const MachineInstr &MI) {
  const DenormalMode Mode = MI.getMF()->getDenormalMode(APFloat::IEEEsingle());
  return Mode.Input == DenormalMode::PreserveSign;
}

//---

/// The constant is a float, even for a result of another size.
static Register buildF32Infinity(MachineIRBuilder &B, const DstOp &Dst) {
  return B.buildFConstant(Dst, APFloat::getInf(APFloat::IEEEsingle()))
      .getReg(0);
}

//---

/// The x of -x, |x| or -|x|.
static Register buildWithoutSignOperations(MachineIRBuilder &B, const DstOp &,
                                           Register Reg) {
  for (unsigned Modifier : {G_FNEG, G_FABS})
    if (const MachineInstr *Def = getOpcodeDef(Modifier, Reg, *B.getMRI()))
      Reg = Def->getOperand(1).getReg();
  return Reg;
}
