static const fltSemantics &getFormat(LLT Ty) {
  return getFltSemanticForLLT(LLT::scalar(Ty.getScalarSizeInBits()));
}

//---

static APFloat roundTo(const fltSemantics &Format, double Value) {
  APFloat Result(Value);
  bool LosesInfo;
  Result.convert(Format, APFloat::rmNearestTiesToEven, &LosesInfo);
  return Result;
}

//---

namespace {
/// An integer that is exact while 128 bits hold it. Past that, only a constant
/// can take it, and it wraps at the width of that constant.
class WideInt {
  using Pattern = std::function<APInt(unsigned Width)>;
  APInt Exact = APInt(128, 0);
  Pattern Wrapped;

  explicit WideInt(APInt Value) : Exact(std::move(Value)) {}
  explicit WideInt(Pattern Value) : Wrapped(std::move(Value)) {}

  template <typename Operator>
  WideInt combine(const WideInt &RHS, Operator Op) const {
    const APInt Full = Op(Exact.sext(256), RHS.Exact.sext(256));
    if (!Wrapped && !RHS.Wrapped && Full.isSignedIntN(128))
      return WideInt(Full.trunc(128));
    return WideInt(Pattern([LHS = *this, RHS, Op](unsigned Width) {
      return Op(LHS.withWidth(Width), RHS.withWidth(Width));
    }));
  }

  unsigned clamp(unsigned Limit) const {
    return Exact.isNegative() ? 0 : Exact.getLimitedValue(Limit);
  }

public:
  WideInt(int64_t Value) : Exact(128, Value, /*isSigned=*/true) {}

  static WideInt fromHex(StringRef Digits) {
    return WideInt(APInt(128, Digits, 16));
  }
  static WideInt highBits(unsigned Count) {
    return WideInt(Pattern([=](unsigned Width) {
      return APInt::getHighBitsSet(Width, std::min(Count, Width));
    }));
  }
  static WideInt splatByte(int64_t Byte) {
    return WideInt(Pattern([=](unsigned Width) {
      return APInt::getSplat(alignTo(Width, 8), APInt(8, Byte & 0xff))
          .trunc(Width);
    }));
  }

  APInt withWidth(unsigned Width) const {
    return Wrapped ? Wrapped(Width) : Exact.sextOrTrunc(Width);
  }
  int64_t toInt64() const { return withWidth(64).getSExtValue(); }
  /// A shorter format than a double gets it by way of one.
  APFloat toFloat(const fltSemantics &Format) const {
    const bool IsQuad = &Format == &APFloat::IEEEquad();
    APFloat Result(IsQuad ? Format : APFloat::IEEEdouble());
    Result.convertFromAPInt(Exact, true, APFloat::rmNearestTiesToEven);
    return IsQuad ? Result : roundTo(Format, Result.convertToDouble());
  }
  double toDouble() const {
    return toFloat(APFloat::IEEEdouble()).convertToDouble();
  }
  bool isPowerOf2() const { return !Exact.isNegative() && Exact.isPowerOf2(); }
  unsigned logBase2() const { return Exact.logBase2(); }

  WideInt operator-() const { return WideInt(0) - *this; }
  WideInt operator~() const { return *this ^ -1; }
  WideInt operator+(const WideInt &R) const { return combine(R, std::plus()); }
  WideInt operator-(const WideInt &R) const { return combine(R, std::minus()); }
  WideInt operator*(const WideInt &R) const {
    return combine(R, std::multiplies());
  }
  WideInt operator&(const WideInt &R) const {
    return combine(R, std::bit_and());
  }
  WideInt operator|(const WideInt &R) const {
    return combine(R, std::bit_or());
  }
  WideInt operator^(const WideInt &R) const {
    return combine(R, std::bit_xor());
  }
  WideInt operator/(const WideInt &R) const {
    return WideInt(Exact.sdiv(R.Exact));
  }
  WideInt operator%(const WideInt &R) const {
    return WideInt(Exact.srem(R.Exact));
  }
  WideInt operator<<(const WideInt &R) const {
    if (R.clamp(127) < 127)
      return *this * WideInt(APInt::getOneBitSet(128, R.clamp(127)));
    return WideInt(Pattern([L = *this, R](unsigned Width) {
      return L.withWidth(Width).shl(R.clamp(Width));
    }));
  }
  WideInt operator>>(const WideInt &R) const {
    if (!Wrapped)
      return WideInt(Exact.ashr(R.clamp(127)));
    return WideInt(Pattern([L = *this, R](unsigned Width) {
      return L.withWidth(Width).lshr(R.clamp(Width));
    }));
  }

  bool operator==(const WideInt &R) const { return Exact == R.Exact; }
  bool operator!=(const WideInt &R) const { return Exact != R.Exact; }
  bool operator<(const WideInt &R) const { return Exact.slt(R.Exact); }
  bool operator<=(const WideInt &R) const { return Exact.sle(R.Exact); }
  bool operator>(const WideInt &R) const { return Exact.sgt(R.Exact); }
  bool operator>=(const WideInt &R) const { return Exact.sge(R.Exact); }
};
} // namespace

//---

static unsigned getNumLanes(LLT Ty) {
  return Ty.isVector() ? Ty.getNumElements() : 1;
}

//---

static unsigned getAddressSpaceOrZero(LLT Ty) {
  return Ty.isPointerOrPointerVector() ? Ty.getScalarType().getAddressSpace()
                                       : 0;
}

//---

static LLT getPointerType(const TargetSubtargetInfo &ST, unsigned Space) {
  const TargetMachine &TM = ST.getTargetLowering()->getTargetMachine();
  return LLT::pointer(Space, TM.getPointerSizeInBits(Space));
}

//---

/// One lane is a scalar.
static LLT withNumLanes(LLT Ty, unsigned Lanes) {
  return LLT::scalarOrVector(ElementCount::getFixed(Lanes), Ty.getScalarType());
}

//---

/// Pointers become numbers.
static LLT withElementSize(LLT Ty, unsigned Size) {
  return Ty.isPointerOrPointerVector() ? Ty.changeElementType(LLT::scalar(Size))
                                       : Ty.changeElementSize(Size);
}

//---

static LLT withKind(LLT Ty, LLT (*Kind)(unsigned)) {
  return Ty.isPointerOrPointerVector()
             ? Ty
             : Ty.changeElementType(Kind(Ty.getScalarSizeInBits()));
}

//---

static std::optional<int64_t> getConstantValue(Register Reg,
                                               const MachineRegisterInfo &MRI) {
  const auto Constant = getIConstantVRegValWithLookThrough(Reg, MRI);
  return Constant ? Constant->Value.trySExtValue() : std::nullopt;
}

//---

static bool isFloatConstant(Register Reg, double Value,
                            const MachineRegisterInfo &MRI) {
  const ConstantFP *Constant = getConstantFPVRegVal(Reg, MRI);
  return Constant && Constant->isExactlyValue(Value);
}

//---

/// Whether the builder might fold an operation on \p Reg.
static bool mayBeFolded(Register Reg, const MachineRegisterInfo &MRI) {
  return is_contained({G_CONSTANT, G_FCONSTANT, G_BUILD_VECTOR},
                      getDefIgnoringCopies(Reg, MRI)->getOpcode());
}

//---

/// Whether each lane is undefined, or a constant that is no such multiple.
static bool isNeverMultipleOf(Register Reg, uint64_t Modulus,
                              const MachineRegisterInfo &MRI) {
  const auto Qualifies = [=](const Constant *Lane) {
    return !Lane || cast<ConstantInt>(Lane)->getValue().urem(Modulus) != 0;
  };
  return matchUnaryPredicate(MRI, Reg, Qualifies, /*AllowUndefs=*/true);
}

//---

static int64_t getImmediate(const MachineOperand &Op) {
  return Op.isCImm() ? Op.getCImm()->getSExtValue() : Op.getImm();
}

//---

/// Counts the operands of an intrinsic without its name.
static const MachineOperand &getCallOperand(const MachineInstr &MI,
                                            unsigned Index) {
  return MI.getOperand(Index < MI.getNumExplicitDefs() ? Index : Index + 1);
}

//---

/// Inside the target, its own enumerator can stand for this.
static unsigned findOpcode(const TargetSubtargetInfo &ST, StringRef Name) {
  const TargetInstrInfo &TII = *ST.getInstrInfo();
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode)
    if (TII.getName(Opcode) == Name)
      return Opcode;
  reportFatalUsageError("there is no opcode " + Name);
}

//---

/// Inside the target, its own enumerator can stand for this.
static Register findRegister(const TargetSubtargetInfo &ST, StringRef Name) {
  const TargetRegisterInfo &TRI = *ST.getRegisterInfo();
  for (unsigned Reg = 1; Reg < TRI.getNumRegs(); ++Reg)
    if (Name.equals_insensitive(TRI.getName(Reg)))
      return Reg;
  reportFatalUsageError("there is no register " + Name);
}

//---

/// Inside the target, its own enumerators can stand for \p Names.
static MachineOperand withTargetFlags(const TargetSubtargetInfo &ST,
                                      MachineOperand Op,
                                      ArrayRef<StringRef> Names) {
  const TargetInstrInfo &TII = *ST.getInstrInfo();
  Op.setTargetFlags(0);
  for (auto Flags : {TII.getSerializableDirectMachineOperandTargetFlags(),
                     TII.getSerializableBitmaskMachineOperandTargetFlags()})
    for (auto [Flag, Name] : Flags)
      if (is_contained(Names, Name))
        Op.addTargetFlag(Flag);
  return Op;
}

//---

/// A result that was asked for by its type needs no copy.
static Register defineAs(MachineIRBuilder &B, const DstOp &Dst,
                         Register Value) {
  const bool IsGiven = Dst.getDstOpKind() == DstOp::DstType::Ty_Reg;
  return IsGiven ? B.buildCopy(Dst, Value).getReg(0) : Value;
}

//---

static LegalityQuery::MemDesc getAccess(const LegalityQuery &Query) {
  return Query.MMODescrs.empty() ? LegalityQuery::MemDesc{}
                                 : Query.MMODescrs[0];
}

//---

namespace {
/// What the rules were asked about an instruction.
struct InstructionQuery : LegalityQuery {
  SmallVector<LLT, 3> OwnTypes;
  SmallVector<MemDesc, 1> Accesses;

  explicit InstructionQuery(const MachineInstr &MI)
      : LegalityQuery(MI.getOpcode(), {}) {
    const MachineRegisterInfo &MRI = MI.getMF()->getRegInfo();
    for (auto [Index, Info] : enumerate(MI.getDesc().operands())) {
      if (!Info.isGenericType() || Info.getGenericTypeIndex() < OwnTypes.size())
        continue;
      const bool IsLast = Opcode == G_UNMERGE_VALUES && Index == 1;
      const unsigned Operand = IsLast ? MI.getNumOperands() - 1 : Index;
      OwnTypes.push_back(MRI.getType(MI.getOperand(Operand).getReg()));
    }
    for (const MachineMemOperand *Access : MI.memoperands())
      Accesses.emplace_back(*Access);
    Types = OwnTypes;
    MMODescrs = Accesses;
  }
};
} // namespace

//---

static bool legalizeLaneByLane(LegalizerHelper &Helper, MachineInstr &MI) {
  const LLT Ty = Helper.MIRBuilder.getMRI()->getType(MI.getOperand(0).getReg());
  return Helper.fewerElementsVector(MI, 0, Ty.getScalarType()) ==
         LegalizerHelper::Legalized;
}

//---

/// Swaps the outermost bytes, which need no mask, and then each pair further
/// in.
static bool legalizeBswapByShifts(LegalizerHelper &Helper, MachineInstr &MI) {
  MachineIRBuilder &B = Helper.MIRBuilder;
  auto [Dst, X] = MI.getFirst2Regs();
  const LLT Ty = B.getMRI()->getType(X);
  const unsigned Bits = Ty.getScalarSizeInBits();
  const unsigned Bytes = divideCeil(Bits, 8);
  const unsigned Pairs = std::max(Bytes / 2, 1u);

  auto Distance = B.buildConstant(Ty, 8 * (Bytes - 1));
  auto Up = B.buildShl(Ty, X, Distance);
  auto Down = B.buildLShr(Ty, X, Distance);
  auto Swapped = B.buildOr(Pairs == 1 ? DstOp(Dst) : Ty, Down, Up);
  for (unsigned Pair = 1; Pair < Pairs; ++Pair) {
    auto Mask = B.buildConstant(Ty, APInt(Bits, 0xff).shl(8 * Pair));
    Distance = B.buildConstant(Ty, 8 * (Bytes - 1 - 2 * Pair));
    Up = B.buildShl(Ty, B.buildAnd(Ty, X, Mask), Distance);
    Swapped = B.buildOr(Ty, Swapped, Up);
    Down = B.buildAnd(Ty, B.buildLShr(Ty, X, Distance), Mask);
    Swapped = B.buildOr(Pair + 1 == Pairs ? DstOp(Dst) : Ty, Swapped, Down);
  }
  MI.eraseFromParent();
  return true;
}

//---

namespace {
/// Replaces an instruction by a call of a routine that LLVM has no name for.
struct Routine {
  /// How the routine sees its result, and each of its arguments.
  enum View { Bits, Signed, Unsigned, Float };

  static bool call(LegalizerHelper &Helper, MachineInstr &MI, const char *Name,
                   ArrayRef<View> Views) {
    MachineIRBuilder &B = Helper.MIRBuilder;
    SmallVector<CallLowering::ArgInfo, 4> Values;
    for (auto [Index, Seen] : enumerate(Views)) {
      const Register Reg = MI.getOperand(Index).getReg();
      const LLT Ty = B.getMRI()->getType(Reg);
      Type *IRType = Seen == Float
                         ? Type::getFloatingPointTy(B.getContext(),
                                                    getFltSemanticForLLT(Ty))
                         : Type::getIntNTy(B.getContext(), Ty.getSizeInBits());
      Values.emplace_back(Reg, IRType, 0);
      if (Seen == Signed)
        Values.back().Flags[0].setSExt();
      else if (Seen == Unsigned)
        Values.back().Flags[0].setZExt();
    }
    const auto Arguments = ArrayRef(Values).drop_front();
    LostDebugLocObserver Lost("legalizer");
#if LLVM_VERSION_MAJOR >= 23
    const auto Result = Helper.createLibcall(Name, Values[0], Arguments,
                                             CallingConv::C, Lost, &MI);
#else
    const auto Result =
        createLibcall(B, Name, Values[0], Arguments, CallingConv::C, Lost, &MI);
#endif
    if (Result != LegalizerHelper::Legalized)
      return false;
    MI.eraseFromParent();
    return true;
  }
};
} // namespace

//---

static bool legalizeByLibcall(LegalizerHelper &Helper, MachineInstr &MI) {
  LostDebugLocObserver Lost("legalizer");
  return Helper.libcall(MI, Lost) == LegalizerHelper::Legalized;
}

//---

static LegalityPredicate answers(const LegalizerInfo &Target,
                                 LegalizeAction Action) {
  return [&Target, Action](const LegalityQuery &Query) {
    return Target.getAction(Query).Action == Action;
  };
}

//---

/// Lets the target's own rules answer, since a plugin cannot list them.
static void inherit(LegalizeRuleSet &Rules, const LegalizerInfo &Target) {
  const LegalizeMutation Change = [&Target](const LegalityQuery &Query) {
    const LegalizeActionStep Step = Target.getAction(Query);
    return std::pair(Step.TypeIdx, Step.NewType);
  };
  Rules.legalIf(answers(Target, LegalizeActions::Legal))
      .widenScalarIf(answers(Target, LegalizeActions::WidenScalar), Change)
      .narrowScalarIf(answers(Target, LegalizeActions::NarrowScalar), Change)
      .fewerElementsIf(answers(Target, LegalizeActions::FewerElements), Change)
      .moreElementsIf(answers(Target, LegalizeActions::MoreElements), Change)
      .bitcastIf(answers(Target, LegalizeActions::Bitcast), Change)
      .lowerIf(answers(Target, LegalizeActions::Lower), Change)
      .libcallIf(answers(Target, LegalizeActions::Libcall))
      .customIf(answers(Target, LegalizeActions::Custom));
}
