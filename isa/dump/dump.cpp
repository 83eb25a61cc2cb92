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
int getVOPe64(uint16_t);
unsigned mapWMMA2AddrTo3AddrOpcode(unsigned);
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

  Machine(StringRef CPU, StringRef TripleName = "amdgcn-amd-amdhsa") {
    Triple T(TripleName);
    std::string Error;
    TM.reset(TargetRegistry::lookupTarget(T, Error)->createTargetMachine(T, CPU, "", {}, {}));
    M.setDataLayout(TM->createDataLayout());
    F = Function::Create(FunctionType::get(Type::getVoidTy(Context), false), Function::ExternalLinkage, "f", M);
    F->setCallingConv(CallingConv::AMDGPU_KERNEL);
  }
  const TargetSubtargetInfo &subtarget() { return *TM->getSubtargetImpl(*F); }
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

static std::string flags(const MCInstrDesc &D) {
  const std::pair<const char *, bool> All[] = {
      {"load", D.mayLoad()}, {"store", D.mayStore()}, {"side", D.hasUnmodeledSideEffects()},
      {"term", D.isTerminator()}, {"branch", D.isBranch()}, {"indirect", D.isIndirectBranch()},
      {"barrier", D.isBarrier()}, {"return", D.isReturn()}, {"call", D.isCall()},
      {"remat", D.isRematerializable()}, {"cheap", D.isAsCheapAsAMove()}, {"convergent", D.isConvergent()},
      {"movimm", D.isMoveImmediate()}, {"commutable", D.isCommutable()}, {"to3addr", D.isConvertibleTo3Addr()},
      {"variadic", D.isVariadic()}, {"meta", D.isMetaInstruction()}, {"fpexcept", D.mayRaiseFPException()},
      {"custominsert", D.usesCustomInsertionHook()},
      {"extrasrc", D.hasExtraSrcRegAllocReq()}, {"extradef", D.hasExtraDefRegAllocReq()}};
  List Set;
  for (auto [Name, On] : All)
    if (On)
      Set.push_back(Name);
  return cell(Set, ",");
}

// The bits of MCInstrDesc::TSFlags. No installed header has them either, so
// TestOpcodeKinds checks known opcodes against them.
static List kinds(const MCInstrDesc &D) {
  const std::pair<const char *, int> Bits[] = {
      {"salu", 0}, {"valu", 1}, {"sop1", 2}, {"sop2", 3}, {"sopc", 4}, {"sopk", 5}, {"sopp", 6},
      {"vop1", 7}, {"vop2", 8}, {"vopc", 9}, {"vop3", 10}, {"vop3p", 12}, {"vintrp", 13}, {"sdwa", 14},
      {"dpp", 15}, {"trans", 16}, {"mubuf", 17}, {"mtbuf", 18}, {"smem", 19}, {"mimg", 20}, {"mimg", 21},
      {"mimg", 22}, {"exp", 23}, {"flat", 24}, {"ds", 25}, {"spill", 26}, {"wqm", 35}, {"global", 51},
      {"mai", 54}, {"dot", 55}, {"scratch", 56}, {"atomicnoret", 57}, {"atomicret", 58}, {"wmma", 59},
      {"tiednotread", 60}, {"gws", 62}, {"swmmac", 63}};
  List Set;
  for (auto [Name, Bit] : Bits)
    if (D.TSFlags >> Bit & 1)
      Set.push_back(Name);
  return Set;
}

static std::string operands(Machine &M, const MCInstrDesc &D) {
  List All;
  for (auto [I, Op] : enumerate(D.operands())) {
    int Class = M.instrs().getOpRegClassID(Op), Tie = D.getOperandConstraint(I, MCOI::TIED_TO);
    bool TargetSpecific = Op.OperandType >= MCOI::OPERAND_FIRST_TARGET;
    std::string S;
    if (Class >= 0)
      S = StringRef(M.regs().getRegClassName(M.regs().getRegClass(Class))).lower() + (TargetSpecific && I >= D.getNumDefs() ? ":i" : "");
    else if (Op.OperandType == MCOI::OPERAND_PCREL)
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

static std::string related(const TargetInstrInfo &TII, unsigned Op) {
  const std::pair<const char *, int> Twins[] = {
      {"untied=", AMDGPU::getMFMAEarlyClobberOp(Op)}, {"agpr=", AMDGPU::getMFMASrcCVDstAGPROp(Op)},
      {"e64=", AMDGPU::getVOPe64(Op)}, {"3addr=", AMDGPU::mapWMMA2AddrTo3AddrOpcode(Op)}};
  List All;
  for (auto [Name, Twin] : Twins)
    if (Twin >= 0 && unsigned(Twin) < TII.getNumOpcodes())
      All.push_back(Name + TII.getName(Twin).str());
  return cell(All, ",");
}

// inMIR reports whether an opcode can stand in MIR before register allocation:
// a pseudo that the processor can encode, or one of the few real opcodes that
// instruction selection makes, which end in the name of their encoding.
static bool inMIR(Machine &M, unsigned Op) {
  const MCInstrDesc &D = M.instrs().get(Op);
  StringRef Name = M.instrs().getName(Op);
  if (D.isPreISelOpcode() || Name.starts_with("G_"))
    return false;
  if (D.isPseudo())
    return reinterpret_cast<const SIInstrInfo &>(M.instrs()).pseudoToMCOpcode(Op) >= 0;
  if (!is_contained(kinds(D), "mimg") && !Name.starts_with("V_MOV_B32_dpp8"))
    return false;
  if (M.subtarget().checkFeatures("+gfx12-insts"))
    return Name.ends_with("_gfx12");
  if (M.subtarget().checkFeatures("+gfx90a-insts"))
    return Name.ends_with("_gfx90a") && M.subtarget().checkFeatures("+image-insts");
  return !Name.contains("_gfx");
}

// Columns: name, defs, flags, kinds, latency, operands, implicit defs, implicit
// uses, msb slots, related opcodes.
static void opcodes(Machine &M) {
  bool HasMSB = M.subtarget().checkFeatures("+1024-addressable-vgprs");
  for (unsigned Op = 0; Op < M.instrs().getNumOpcodes(); Op++) {
    if (!inMIR(M, Op))
      continue;
    const MCInstrDesc &D = M.instrs().get(Op);
    const MCSchedModel &Model = M.subtarget().getSchedModel();
    const MCSchedClassDesc *Class = Model.getSchedClassDesc(D.getSchedClass());
    bool Fixed = Class->isValid() && !Class->isVariant();
    row({M.instrs().getName(Op).str(), utostr(D.getNumDefs()), flags(D), cell(kinds(D), ","),
         Fixed ? itostr(MCSchedModel::computeInstrLatency(M.subtarget(), *Class)) : "-", operands(M, D),
         regNames(M.regs(), D.implicit_defs()), regNames(M.regs(), D.implicit_uses()),
         HasMSB ? msbSlots(D) : "-", related(M.instrs(), Op)});
  }
}

// members writes registers by bank and first number, as "sgpr:30-39,48-55" or
// "vgpr:0-1022/2". Of the other registers only VCC is kept.
static std::string members(const TargetRegisterInfo &TRI, ArrayRef<MCPhysReg> Regs) {
  std::map<std::string, std::set<unsigned>> Banks;
  std::string VCC;
  for (MCPhysReg R : Regs) {
    std::string Name = regName(TRI, R);
    StringRef Rest = StringRef(Name).substr(4);
    unsigned First;
    if (Name == "vcc" || (Name == "vcc_lo" && VCC.empty()))
      VCC = Name;
    else if (Name.substr(1, 3) == "gpr" && !Rest.consumeInteger(10, First) && Rest != "_lo16" && Rest != "_hi16")
      Banks[Name.substr(0, 4)].insert(First);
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
         utostr(C->isAllocatable()), members(TRI, C->getRegisters())});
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
  for (std::string Line; std::getline(std::cin, Line);) {
    SmallVector<StringRef> Cells, Attrs;
    StringRef(Line).split(Cells, '\t');
    Cells[3].split(Attrs, ' ', -1, false);
    auto &M = Machines[(Cells[0] + Cells[1]).str()];
    if (!M)
      M = std::make_unique<Machine>(Cells[0], Cells[1]);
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
  Machine M(Argc > 2 ? Argv[2] : "gfx1250");
  if (Table == "opcodes")
    opcodes(M);
  else if (Table == "classes")
    classes(M.regs());
  else if (Table == "regmasks")
    regmasks(M.regs());
  else if (Table == "budgets")
    budgets();
  else if (Table == "callbacks")
    callbacks();
  else {
    errs() << "usage: dump opcodes CPU | classes | regmasks | budgets | callbacks\n";
    return 2;
  }
}
