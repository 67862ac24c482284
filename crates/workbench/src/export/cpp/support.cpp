static unsigned lanesOf(LLT Ty) { return Ty.isVector() ? Ty.getNumElements() : 1; }

static unsigned addressSpaceOf(LLT Ty) {
  return Ty.isPointerOrPointerVector() ? Ty.getScalarType().getAddressSpace() : 0;
}

/// One lane is a scalar.
static LLT vectorOf(unsigned Lanes, LLT Element) {
  return LLT::scalarOrVector(ElementCount::getFixed(Lanes), Element.getScalarType());
}

/// Pointers become numbers.
static LLT withElementSize(LLT Ty, unsigned Size) {
  return Ty.isPointerOrPointerVector() ? Ty.changeElementType(LLT::scalar(Size)) : Ty.changeElementSize(Size);
}

static LLT withKind(LLT Ty, LLT (*Kind)(unsigned)) {
  return Ty.isPointerOrPointerVector() ? Ty : Ty.changeElementType(Kind(Ty.getScalarSizeInBits()));
}

static APInt oneBit(unsigned Width, int64_t Index) { return APInt(Width, 1).shl(APInt(64, Index)); }

static APInt lowBits(unsigned Width, int64_t Count) {
  return APInt::getLowBitsSet(Width, std::min<int64_t>(Count, Width));
}

static APInt highBits(unsigned Width, int64_t Count) {
  return APInt::getHighBitsSet(Width, std::min<int64_t>(Count, Width));
}

static APInt splatByte(unsigned Width, uint8_t Byte) {
  return APInt::getSplat(alignTo(Width, 8), APInt(8, Byte)).trunc(Width);
}

static const fltSemantics &formatOf(LLT Ty) {
  const unsigned Size = Ty.getScalarSizeInBits();
  return Size == 16 ? APFloat::IEEEhalf() : Size == 32 ? APFloat::IEEEsingle() : APFloat::IEEEdouble();
}

static APFloat rounded(double Value, const fltSemantics &Format) {
  APFloat Result(Value);
  bool LosesInfo;
  Result.convert(Format, APFloat::rmNearestTiesToEven, &LosesInfo);
  return Result;
}

static std::optional<int64_t> constantValue(Register Reg, const MachineRegisterInfo &MRI) {
  const auto Constant = getIConstantVRegValWithLookThrough(Reg, MRI);
  return Constant ? Constant->Value.trySExtValue() : std::nullopt;
}

/// Inside the target, its own enumerator can stand for this.
static unsigned opcodeNamed(const TargetSubtargetInfo &ST, StringRef Name) {
  const TargetInstrInfo &TII = *ST.getInstrInfo();
  for (unsigned Opcode = 0; Opcode < TII.getNumOpcodes(); ++Opcode)
    if (TII.getName(Opcode) == Name)
      return Opcode;
  report_fatal_error("there is no opcode " + Name);
}

/// A result that was asked for by its type needs no copy.
static void defineAs(MachineIRBuilder &B, DstOp &Result, Register Value) {
  if (Result.getDstOpKind() == DstOp::DstType::Ty_Reg)
    B.buildCopy(Result, Value);
  else
    Result = Value;
}

static LegalizeAction actionFor(LegalizerHelper &Helper, unsigned Opcode, ArrayRef<LLT> Types) {
  return Helper.getLegalizerInfo().getAction(LegalityQuery(Opcode, Types)).Action;
}

static LegalityQuery::MemDesc accessOf(const LegalityQuery &Query) {
  return Query.MMODescrs.empty() ? LegalityQuery::MemDesc{} : Query.MMODescrs[0];
}

/// What the rules were asked about an instruction.
struct InstructionQuery : LegalityQuery {
  SmallVector<LLT, 3> OwnTypes;
  SmallVector<MemDesc, 1> Accesses;
  explicit InstructionQuery(const MachineInstr &MI) : LegalityQuery(MI.getOpcode(), {}) {
    const MachineRegisterInfo &MRI = MI.getMF()->getRegInfo();
    for (auto [Index, Operand] : enumerate(MI.getDesc().operands())) {
      if (!Operand.isGenericType() || Operand.getGenericTypeIndex() < OwnTypes.size())
        continue;
      const bool IsLast = Opcode == G_UNMERGE_VALUES && Index == 1;
      OwnTypes.push_back(MRI.getType(MI.getOperand(IsLast ? MI.getNumOperands() - 1 : Index).getReg()));
    }
    for (const MachineMemOperand *Access : MI.memoperands())
      Accesses.emplace_back(*Access);
    Types = OwnTypes;
    MMODescrs = Accesses;
  }
};

static LegalityPredicate answers(const LegalizerInfo &Target, LegalizeAction Action) {
  return [&Target, Action](const LegalityQuery &Query) { return Target.getAction(Query).Action == Action; };
}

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
