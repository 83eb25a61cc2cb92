// Prints facts about the AMDGPU back end of the LLVM it is linked with, as the
// tab-separated tables of package isa. TestTablesMatchLLVM builds and runs it.

#include "llvm/ADT/StringExtras.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetRegisterInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/IR/Intrinsics.h"
#include "llvm/IR/Module.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/Target/TargetMachine.h"
#include <iostream>
#include <map>
#include <set>

// LLVM installs no header for these, and only its static libraries have them.
namespace llvm {
struct SIInstrInfo {
  int pseudoToMCOpcode(int) const;
};
namespace AMDGPU {
enum class OpName : uint8_t;
OpName getOperandIdxName(uint16_t, int16_t);
std::pair<const OpName *, const OpName *> getVGPRLoweringOperandTables(const MCInstrDesc &);
int getMFMAEarlyClobberOp(uint16_t);
int getMFMASrcCVDstAGPROp(uint16_t);
unsigned mapWMMA2AddrTo3AddrOpcode(unsigned);
int getVOPe32(uint16_t);
struct CanBeVOPD {
  bool X, Y;
};
CanBeVOPD getCanBeVOPD(unsigned, unsigned, bool);
unsigned getVOPDEncodingFamily(const MCSubtargetInfo &);
namespace IsaInfo {
using STI = const MCSubtargetInfo *;
unsigned getWavefrontSize(STI), getMaxWavesPerEU(STI), getEUsPerCU(STI), getLocalMemorySize(STI);
unsigned getMaxWorkGroupsPerCU(STI, unsigned), getTotalNumVGPRs(STI), getAddressableNumArchVGPRs(STI);
unsigned getVGPRAllocGranule(STI, unsigned, std::optional<bool>);
unsigned getTotalNumSGPRs(STI), getSGPRAllocGranule(STI), getAddressableNumSGPRs(STI);
unsigned getMaxNumSGPRs(STI, unsigned, bool);
} // namespace IsaInfo
} // namespace AMDGPU
} // namespace llvm

using namespace llvm;
using List = std::vector<std::string>;

static std::string cell(const List &Items, StringRef Separator) {
  return Items.empty() ? "-" : join(Items, Separator);
}

static void row(const List &Cells) { outs() << join(Cells, "\t") << '\n'; }

// A Machine is an empty function on one processor, from which LLVM's tables are reached.
struct Machine {
  LLVMContext Context;
  Module M{"", Context};
  std::unique_ptr<TargetMachine> TM;
  Function *F;

  Machine(StringRef CPU, StringRef Features = "", StringRef TripleName = "amdgcn-amd-amdhsa") {
    Triple T(TripleName);
    std::string Error;
    TM.reset(TargetRegistry::lookupTarget(T, Error)->createTargetMachine(T, CPU, Features, {}, {}));
    M.setDataLayout(TM->createDataLayout());
    F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false), Function::ExternalLinkage, "f", M);
    F->setCallingConv(CallingConv::AMDGPU_KERNEL);
  }
  const TargetSubtargetInfo &subtarget() { return *TM->getSubtargetImpl(*F); }
  bool has(StringRef Feature) { return subtarget().checkFeatures(("+" + Feature).str()); }
  const TargetInstrInfo &instrs() { return *subtarget().getInstrInfo(); }
  const TargetRegisterInfo &regs() { return *subtarget().getRegisterInfo(); }
};

static std::string regName(const TargetRegisterInfo &TRI, MCRegister R) { return StringRef(TRI.getName(R)).lower(); }

static std::string regNames(const TargetRegisterInfo &TRI, ArrayRef<MCPhysReg> Regs) {
  List Names;
  for (MCPhysReg R : Regs)
    Names.push_back(regName(TRI, R));
  return cell(Names, ",");
}

// The bits of MCInstrDesc::TSFlags. No installed header has them either, so
// TestOpcodeKinds checks known opcodes against them.
static bool hasBit(const MCInstrDesc &D, int Bit) { return D.TSFlags >> Bit & 1; }
static bool isImage(const MCInstrDesc &D) { return hasBit(D, 20) || hasBit(D, 21) || hasBit(D, 22); }

static std::string traits(const MCInstrDesc &D) {
  const std::pair<const char *, bool> All[] = {
      {"load", D.mayLoad()}, {"store", D.mayStore()}, {"side", D.hasUnmodeledSideEffects()},
      {"term", D.isTerminator()}, {"branch", D.isBranch()}, {"barrier", D.isBarrier()}, {"return", D.isReturn()},
      {"call", D.isCall()}, {"convergent", D.isConvergent()}, {"variadic", D.isVariadic()},
      {"meta", D.isMetaInstruction()}, {"remat", D.isRematerializable()}, {"movimm", D.isMoveImmediate()},
      {"fpexcept", D.mayRaiseFPException()}, {"salu", hasBit(D, 0)}, {"valu", hasBit(D, 1)}, {"smem", hasBit(D, 19)},
      {"flat", hasBit(D, 24)}, {"buffer", hasBit(D, 17) || hasBit(D, 18)}, {"image", isImage(D)},
      {"ds", hasBit(D, 25)}, {"dpp", hasBit(D, 15)}, {"mai", hasBit(D, 54)}, {"wmma", hasBit(D, 59)},
      {"spill", hasBit(D, 26)}};
  List Set;
  for (auto [Name, On] : All)
    if (On)
      Set.push_back(Name);
  return cell(Set, ",");
}

static std::string className(Machine &M, int ID) {
  return ID < 0 ? "any" : StringRef(M.regs().getRegClassName(M.regs().getRegClass(ID))).lower();
}

static std::string operands(Machine &M, const MCInstrDesc &D) {
  List All;
  for (auto [I, Op] : enumerate(D.operands())) {
    int Tie = D.getOperandConstraint(I, MCOI::TIED_TO);
    bool TargetSpecific = Op.OperandType >= MCOI::OPERAND_FIRST_TARGET;
    std::string S;
    if (Op.RegClass >= 0) {
      S = Op.isLookupRegClassByHwMode() ? "@" + itostr(Op.RegClass) : className(M, Op.RegClass);
      S += TargetSpecific && I >= D.getNumDefs() ? ":i" : "";
    } else if (Op.OperandType == MCOI::OPERAND_PCREL)
      S = "label";
    else
      S = Op.OperandType == MCOI::OPERAND_IMMEDIATE || TargetSpecific ? "imm" : "any";
    if (Tie >= 0)
      S += ":t" + itostr(Tie);
    if (D.getOperandConstraint(I, MCOI::EARLY_CLOBBER) >= 0)
      S += ":ec";
    All.push_back(S);
  }
  return cell(All, " ");
}

// msbSlots says which operand feeds each field of s_set_vgpr_msb.
static std::string msbSlots(const MCInstrDesc &D) {
  const AMDGPU::OpName *Names = AMDGPU::getVGPRLoweringOperandTables(D).first;
  if (!Names)
    return "-";
  AMDGPU::OpName Unnamed = AMDGPU::getOperandIdxName(TargetOpcode::PHI, 0);
  List Slots(4, "_");
  for (unsigned Slot = 0; Slot < 4; Slot++)
    for (unsigned I = 0; I < D.getNumOperands(); I++)
      if (Names[Slot] != Unnamed && Names[Slot] == AMDGPU::getOperandIdxName(D.getOpcode(), I))
        Slots[Slot] = utostr(I);
  return join(Slots, ",");
}

// twins pairs opcodes both ways, given one of LLVM's one-way maps.
static List twins(const TargetInstrInfo &TII, function_ref<unsigned(unsigned)> Map) {
  List Names(TII.getNumOpcodes(), "-");
  for (unsigned Op = 0; Op < Names.size(); Op++) {
    unsigned Twin = Map(Op);
    if (Twin < Names.size()) {
      Names[Op] = TII.getName(Twin);
      Names[Twin] = TII.getName(Op);
    }
  }
  return Names;
}

// dualHalves says which halves of a v_dual an opcode, or its short form, can be.
static std::string dualHalves(Machine &M, unsigned Op) {
  if (hasBit(M.instrs().get(Op), 15)) // DPP
    return "-";
  int Short = AMDGPU::getVOPe32(Op);
  auto Can = AMDGPU::getCanBeVOPD(Short < 0 ? Op : Short, AMDGPU::getVOPDEncodingFamily(M.subtarget()), false);
  return Can.X && Can.Y ? "xy" : Can.Y ? "y" : "-";
}

// encodingSuffix ends the names of the real opcodes that a processor's MIR holds.
static std::string encodingSuffix(Machine &M, bool Dual) {
  if (M.has("gfx1250-insts") && Dual)
    return "_gfx1250";
  for (std::string Family : {"gfx12", "gfx11", "gfx10", "gfx90a"})
    if (M.has(Family + "-insts"))
      return "_" + Family;
  return "";
}

// inMIR reports whether an opcode can stand in a processor's MIR: a pseudo that
// it can encode, or one of the few real opcodes that llc makes before printing.
static bool inMIR(Machine &M, unsigned Op) {
  const MCInstrDesc &D = M.instrs().get(Op);
  StringRef Name = M.instrs().getName(Op);
  if (D.isPreISelOpcode() || Name.starts_with("G_"))
    return false;
  if (D.isPseudo())
    return reinterpret_cast<const SIInstrInfo &>(M.instrs()).pseudoToMCOpcode(Op) >= 0;
  if (Name.contains("_IMM_ci")) // gfx7's loads with a 32-bit offset
    return !M.has("gfx8-insts");
  bool Dual = Name.starts_with("V_DUAL_");
  if (!isImage(D) && !Dual && !Name.starts_with("V_MOV_B32_dpp8"))
    return false;
  std::string Suffix = encodingSuffix(M, Dual);
  return Suffix.empty() ? !Name.contains("_gfx") : Name.ends_with(Suffix);
}

// Families hold what many processors have in common: a set of opcodes, latencies,
// or operand classes. Each goes by the name of the first processor that has it.
struct Families {
  std::map<List, std::string> Names;
  std::string add(const List &Facts, StringRef Name) { return Names.emplace(Facts, Name).first->second; }
  void print() {
    for (auto &[Facts, Name] : Names)
      row({Name, join(Facts, " ")});
  }
};

static List opcodeSet(Machine &M) {
  List Has;
  for (unsigned Op = 0; Op < M.instrs().getNumOpcodes(); Op++)
    Has.push_back(inMIR(M, Op) ? "y" : "");
  return Has;
}

// latencies gives the cycles of each scheduling class, or 0 where they vary.
static List latencies(Machine &M) {
  List Cycles;
  const MCSchedModel &Model = M.subtarget().getSchedModel();
  for (unsigned I = 0; Model.hasInstrSchedModel() && I < Model.NumSchedClasses; I++) {
    const MCSchedClassDesc *Class = Model.getSchedClassDesc(I);
    bool Fixed = Class->isValid() && !Class->isVariant();
    Cycles.push_back(itostr(Fixed ? MCSchedModel::computeInstrLatency(M.subtarget(), *Class) : 0));
  }
  return Cycles.empty() ? List{"0"} : Cycles;
}

// operandClasses resolves the classes that depend on the processor and the wave
// size, which operands() writes as @N.
static List operandClasses(Machine &M) {
  List Classes;
  for (unsigned Op = 0; Op < M.instrs().getNumOpcodes(); Op++)
    for (const MCOperandInfo &Info : M.instrs().get(Op).operands())
      if (Info.isLookupRegClassByHwMode()) {
        Classes.resize(std::max<size_t>(Classes.size(), Info.RegClass + 1), "any");
        Classes[Info.RegClass] = className(M, M.instrs().getOpRegClassID(Info));
      }
  return Classes;
}

static int generation(Machine &M) {
  const std::pair<const char *, int> Generations[] = {
      {"gfx12", 12}, {"gfx11", 11}, {"gfx10", 10}, {"gfx9", 9}, {"volcanic-islands", 8}, {"sea-islands", 7}};
  for (auto [Feature, Number] : Generations)
    if (M.has(Feature))
      return Number;
  return 6;
}

// features lists those of the processor's features that package isa reads.
static std::string features(Machine &M) {
  List Set;
  for (const char *Name : {"architected-flat-scratch", "cumode", "flat-address-space", "flat-scratch-insts",
                           "gfx1250-insts", "gfx90a-insts", "mai-insts", "real-true16", "sgpr-init-bug",
                           "vgpr-align2", "vopd", "xnack-support"})
    if (M.has(Name))
      Set.push_back(Name);
  return cell(Set, ",");
}

// A Survey goes through every processor, and sorts them into families.
struct Survey {
  Families Opcodes, Latencies, Classes;
  std::vector<List> Processors;

  explicit Survey(Machine &Any) {
    // Numbered processors come first, so that they name the families.
    for (bool Numbered : {true, false})
      for (const SubtargetSubTypeKV &CPU : Any.subtarget().getAllProcessorDescriptions()) {
        StringRef Name = CPU.Key;
        if (Numbered == (Name.starts_with("gfx") && !Name.contains('-')))
          add(Name.str());
      }
  }

  // Columns: name, generation, wave size, waves per SIMD, SIMDs, barriers, LDS,
  // vector file, its granule, VGPRs, scalar file, its granule, SGPRs, SGPRs with
  // the special ones, features, and four families: of opcodes, of latencies, and
  // of operand classes in wave32 and in wave64.
  void add(const std::string &Name) {
    using namespace AMDGPU::IsaInfo;
    Machine M(Name), Wave32(Name, "+wavefrontsize32"), Wave64(Name, "+wavefrontsize64");
    STI S = &M.subtarget();
    unsigned Wave = getWavefrontSize(S);
    List Row = {Name, itostr(generation(M))};
    for (unsigned N : {Wave, getMaxWavesPerEU(S), getEUsPerCU(S), getMaxWorkGroupsPerCU(S, 2 * Wave),
                       getLocalMemorySize(S), getTotalNumVGPRs(S), getVGPRAllocGranule(S, 0, {}),
                       getAddressableNumArchVGPRs(S), getTotalNumSGPRs(S), getSGPRAllocGranule(S),
                       getAddressableNumSGPRs(S), getMaxNumSGPRs(S, 1, false)})
      Row.push_back(utostr(N));
    Row.push_back(features(M));
    Row.push_back(Opcodes.add(opcodeSet(M), Name));
    Row.push_back(Latencies.add(latencies(M), Name));
    Row.push_back(Classes.add(operandClasses(Wave == 32 ? Wave32 : M), Name + "-wave" + utostr(Wave)));
    Row.push_back(Classes.add(operandClasses(Wave64), Name + "-wave64"));
    Processors.push_back(Row);
  }
};

// Columns: name, defs, traits, scheduling class, operands, implicit defs,
// implicit uses, msb slots, the twin in the other bank, the tied or untied twin,
// its halves of a v_dual on gfx11, and the families that have the opcode.
static void opcodes(Machine &M, const Survey &S) {
  const TargetInstrInfo &TII = M.instrs();
  Machine GFX11("gfx1100");
  List OtherBank = twins(TII, AMDGPU::getMFMASrcCVDstAGPROp);
  List OtherTie = twins(TII, [](unsigned Op) {
    return std::min<unsigned>(AMDGPU::getMFMAEarlyClobberOp(Op), AMDGPU::mapWMMA2AddrTo3AddrOpcode(Op));
  });
  for (unsigned Op = 0; Op < TII.getNumOpcodes(); Op++) {
    List In;
    for (auto &[Has, Family] : S.Opcodes.Names)
      if (!Has[Op].empty())
        In.push_back(Family.substr(strlen("gfx")));
    if (In.empty())
      continue;
    sort(In);
    const MCInstrDesc &D = TII.get(Op);
    row({TII.getName(Op).str(), utostr(D.getNumDefs()), traits(D), utostr(D.getSchedClass()), operands(M, D),
         regNames(M.regs(), D.implicit_defs()), regNames(M.regs(), D.implicit_uses()),
         inMIR(M, Op) ? msbSlots(D) : "-", OtherBank[Op], OtherTie[Op], dualHalves(GFX11, Op), join(In, ",")});
  }
}

// members writes registers by bank and first number, as "sgpr:30-39,48-55" or
// "vgpr:0-1022/2". Of the other registers only VCC is kept, and WithHalves
// the VGPRs whose halves are among them.
static std::string members(const TargetRegisterInfo &TRI, ArrayRef<MCPhysReg> Regs, bool WithHalves = false) {
  std::map<std::string, std::set<unsigned>> Banks;
  std::string VCC;
  for (MCPhysReg R : Regs) {
    std::string Name = regName(TRI, R);
    StringRef Rest = StringRef(Name).substr(4);
    unsigned First;
    if (Name == "vcc" || (Name == "vcc_lo" && VCC.empty()))
      VCC = Name;
    else if (Name.substr(1, 3) == "gpr" && !Rest.consumeInteger(10, First)) {
      bool IsHalf = Rest == "_lo16" || Rest == "_hi16";
      if (!IsHalf || (WithHalves && Name[0] == 'v'))
        Banks[Name.substr(0, 4)].insert(First);
    }
  }
  List Words;
  for (auto &[Bank, Set] : Banks) {
    std::vector<unsigned> N(Set.begin(), Set.end());
    unsigned Step = N.size() > 1 ? N[1] - N[0] : 1;
    List Runs;
    for (size_t I = 0, Last; I < N.size(); I = Last + 1) {
      for (Last = I; Last + 1 < N.size() && N[Last + 1] == N[Last] + Step;)
        Last++;
      Runs.push_back(utostr(N[I]) + (Last > I ? "-" + utostr(N[Last]) : "") + (Step > 1 ? "/" + utostr(Step) : ""));
    }
    Words.push_back(Bank + ":" + join(Runs, ","));
  }
  if (!VCC.empty())
    Words.push_back(VCC);
  return cell(Words, " ");
}

// Columns: name, number, bits, allocatable, members.
static void classes(const TargetRegisterInfo &TRI) {
  for (const TargetRegisterClass *C : TRI.regclasses())
    row({StringRef(TRI.getRegClassName(C)).lower(), utostr(C->getID()), utostr(TRI.getRegSizeInBits(*C)),
         utostr(C->isAllocatable()), members(TRI, C->getRegisters(), true)});
}

// Columns: name, the 32-bit registers that a call preserves.
static void regmasks(const TargetRegisterInfo &TRI) {
  for (auto [Name, Mask] : zip(TRI.getRegMaskNames(), TRI.getRegMasks())) {
    std::vector<MCPhysReg> Kept;
    for (unsigned R = 1; R < TRI.getNumRegs(); R++)
      if (!MachineOperand::clobbersPhysReg(Mask, R) && regName(TRI, R) != "vcc")
        Kept.push_back(R);
    row({StringRef(Name).lower(), members(TRI, Kept)});
  }
}

// budgets reads rows of a processor, a triple, a calling convention and any
// number of key=value attributes. It adds the highest SGPR, VGPR and AGPR that
// LLVM does not reserve, plus one.
static void budgets() {
  std::map<std::string, std::unique_ptr<Machine>> Machines;
  StringMap<unsigned> Numbers;
  std::string CPU;
  for (std::string Line; std::getline(std::cin, Line);) {
    SmallVector<StringRef> Cells, Attrs;
    StringRef(Line).split(Cells, '\t');
    Cells[3].split(Attrs, ' ', -1, false);
    if (Cells[0] != CPU) // a machine is large, and the rows come by processor
      Machines.clear();
    CPU = Cells[0];
    auto &M = Machines[Cells[1].str()];
    if (!M)
      M = std::make_unique<Machine>(Cells[0], "", Cells[1]);
    M->F->setAttributes({});
    M->F->setCallingConv(Cells[2] == "amdgpu_kernel" ? CallingConv::AMDGPU_KERNEL
                         : Cells[2] == "amdgpu_ps"   ? CallingConv::AMDGPU_PS
                                                     : CallingConv::C);
    for (StringRef Attr : Attrs)
      M->F->addFnAttr(Attr.split('=').first, Attr.split('=').second);
    MachineModuleInfo Info(M->TM.get());
    BitVector Reserved = M->regs().getReservedRegs(Info.getOrCreateMachineFunction(*M->F));
    if (Numbers.empty())
      for (unsigned R = 1; R < M->regs().getNumRegs(); R++)
        Numbers[M->regs().getName(R)] = R;
    List Row(Cells.begin(), Cells.begin() + 4);
    for (auto [Bank, N] : {std::pair{"SGPR", 106}, {"VGPR", 1024}, {"AGPR", 256}}) {
      while (N > 0 && Reserved[Numbers[Bank + itostr(N - 1)]])
        N--;
      Row.push_back(itostr(N));
    }
    row(Row);
  }
}

// callbacks lists the intrinsics that may call back into the module.
static void callbacks() {
  LLVMContext Context;
  for (unsigned ID = 1; ID < Intrinsic::num_intrinsics; ID++) {
    StringRef Name = Intrinsic::getBaseName(ID);
    bool Ours = !Intrinsic::isTargetIntrinsic(ID) || Name.starts_with("llvm.amdgcn.");
    if (Ours && !Intrinsic::getFnAttributes(Context, ID).hasAttribute(Attribute::NoCallback))
      row({Name.str()});
  }
}

int main(int Argc, char **Argv) {
  LLVMInitializeAMDGPUTargetInfo();
  LLVMInitializeAMDGPUTarget();
  LLVMInitializeAMDGPUTargetMC();
  StringRef Table = Argc > 1 ? Argv[1] : "";
  Machine M("gfx1250"); // the only family with msb slots
  if (Table == "opcodes")
    opcodes(M, Survey(M));
  else if (Table == "processors")
    for_each(Survey(M).Processors, row);
  else if (Table == "latencies")
    Survey(M).Latencies.print();
  else if (Table == "operand-classes")
    Survey(M).Classes.print();
  else if (Table == "classes")
    classes(M.regs());
  else if (Table == "regmasks")
    regmasks(M.regs());
  else if (Table == "budgets")
    budgets();
  else if (Table == "callbacks")
    callbacks();
  else {
    errs() << "usage: dump opcodes | processors | latencies | operand-classes | classes | regmasks | budgets | callbacks\n";
    return 2;
  }
}
