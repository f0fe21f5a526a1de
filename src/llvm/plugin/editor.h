// Carries out the edits that make a function allocated. edit.rs says what each one means.
#pragma once

#include "function.h"
#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/CodeGen/LivePhysRegs.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/TargetLowering.h"
#include "llvm/IR/DiagnosticInfo.h"
#include "llvm/IR/Function.h"

namespace regopt {
class Editor : public NumberedFunction {
public:
  using NumberedFunction::NumberedFunction;

  /// Asks for the edits and makes them. Returns false if the function is left to LLVM.
  bool run() {
    send("wanted", [&](json::OStream &Out) { identify(Out); });
    using Action = void (Editor::*)();
    static const StringMap<Action> Actions = {
        {"slot", &Editor::addSlot},      {"argument", &Editor::addArgument},
        {"split", &Editor::splitEdge},   {"before", &Editor::goBefore},
        {"end", &Editor::goToEnd},       {"copy", &Editor::copy},
        {"store", &Editor::store},       {"load", &Editor::load},
        {"repeat", &Editor::repeat},     {"build", &Editor::build},
        {"assign", &Editor::assign},     {"fold", &Editor::assignFolded},
        {"erase", &Editor::erase},       {"keep", &Editor::keep},
        {"locate", &Editor::locate},     {"pin-prologue", &Editor::pinPrologue},
        {"describe", &Editor::describe}, {"reject", &Editor::reject},
        {"finish", &Editor::finish}};
    while (true) {
      Edit = receive();
      if (word("do") == "leave")
        return false;
      Action Act = Actions.lookup(word("do"));
      if (!Act)
        fail("unknown edit " + word("do"));
      (this->*Act)();
      if (word("do") == "finish")
        return true;
    }
  }

private:
  StringRef word(StringRef Key) const { return Edit.getString(Key).value_or(""); }
  bool has(StringRef Key) const { return Edit.getInteger(Key).has_value(); }
  unsigned number(StringRef Key) const { return Edit.getInteger(Key).value_or(0); }
  MachineInstr *&instruction() { return Instructions.at(number("instruction")); }
  int slot() const { return Slots.at(number("slot")); }

  SmallVector<unsigned> numbers(StringRef Key) const {
    SmallVector<unsigned> Numbers;
    for (const json::Value &Number : *Edit.getArray(Key))
      Numbers.push_back(Number.getAsInteger().value_or(0));
    return Numbers;
  }

  const TargetRegisterClass *registerClass() {
    const TargetRegisterClass *&Known = Classes[word("class")];
    for (const auto *Class = TRI.regclass_begin(); !Known; ++Class)
      if (Class == TRI.regclass_end())
        fail("LLVM has no register class " + word("class"));
      else if (TRI.getRegClassName(*Class) == word("class"))
        Known = *Class;
    return Known;
  }

  void addSlot() { Slots.push_back(createSlot(*registerClass())); }

  void addArgument() {
    std::optional<int> Slot = argumentSlot(*instruction());
    if (!Slot)
      fail("an argument of " + MF.getName() + " has lost its slot");
    Slots.push_back(*Slot);
  }

  void splitEdge() {
    MachineBasicBlock *From = Blocks.at(number("from")), *To = Blocks.at(number("to"));
    MachineBasicBlock *Middle = MF.CreateMachineBasicBlock();
    bool FallsThrough = Edit.getBoolean("falls_through").value_or(false);
    MF.insert(FallsThrough ? To->getIterator() : MF.end(), Middle);
    From->ReplaceUsesOfBlockWith(To, Middle);
    for (unsigned Table : numbers("tables"))
      MF.getJumpTableInfo()->ReplaceMBBInJumpTable(Table, To, Middle);
    Middle->addSuccessor(To, BranchProbability::getOne());
    Middle->setCallFrameSize(To->getCallFrameSize());
    for (const auto &In : To->liveins())
      Middle->addLiveIn(In);
    if (!FallsThrough)
      TII.insertUnconditionalBranch(*Middle, To, DebugLoc());
    Blocks.push_back(Middle);
  }

  void goBefore() {
    Block = instruction()->getParent();
    Cursor = instruction()->getIterator();
  }

  void goToEnd() {
    Block = Blocks.at(number("block"));
    Cursor = Block->getFirstTerminator();
  }

  void copy() {
    MachineInstr *MI = BuildMI(*Block, Cursor, DebugLoc(), TII.get(TargetOpcode::COPY))
                           .addDef(number("to"))
                           .addUse(number("from"));
    for (MachineOperand &Operand : MI->operands())
      Operand.setIsRenamable();
  }

  void store() {
    TII.storeRegToStackSlot(*Block, Cursor, number("register"), false, slot(),
                            registerClass() AND_IN_19(&TRI), Register());
  }

  void load() {
    TII.loadRegFromStackSlot(*Block, Cursor, number("register"), slot(),
                             registerClass() AND_IN_19(&TRI), Register());
  }

  void repeat() {
    const MachineInstr &Definition = *instruction();
    TII.reMaterialize(*Block, Cursor, Definition.getOperand(0).getReg(), 0,
                      Definition AND_IN_19(TRI));
    MachineInstr &MI = *std::prev(Cursor);
    MI.setDebugLoc(DebugLoc());
    rewrite(MI, [&](MachineOperand &) { return number("register"); });
  }

  void build() {
    auto Opcodes = seq(TII.getNumOpcodes());
    auto Opcode = find_if(Opcodes, [&](unsigned Op) { return TII.getName(Op) == word("opcode"); });
    if (Opcode == Opcodes.end())
      fail("LLVM has no instruction " + word("opcode"));
    MachineInstrBuilder MI = BuildMI(*Block, Cursor, DebugLoc(), TII.get(*Opcode));
    for (unsigned Reg : numbers("results"))
      MI.addDef(Reg);
    for (unsigned Reg : numbers("inputs"))
      MI.addUse(Reg);
  }

  /// Replaces the virtual registers as LLVM's rewriter does.
  void rewrite(MachineInstr &MI, function_ref<unsigned(MachineOperand &)> RegisterOf) {
    SmallVector<MCRegister> Read, Written;
    for (MachineOperand &Operand : make_filter_range(MI.operands(), isVirtual)) {
      MCRegister Whole = RegisterOf(Operand);
      // Later passes must see that writing a part defines the whole, and may keep the rest.
      if (Operand.isDef() && Operand.getSubReg()) {
        Written.push_back(Whole);
        if (Operand.readsReg())
          Read.push_back(Whole);
      }
      Operand.substPhysReg(Whole, TRI);
      Operand.setIsRenamable();
    }
    for (MCRegister Whole : Read)
      MI.addOperand(MachineOperand::CreateReg(Whole, /*isDef=*/false, /*isImp=*/true));
    for (MCRegister Whole : Written)
      MI.addRegisterDefined(Whole, &TRI);
  }

  void assign() {
    MachineInstr &MI = *instruction();
    SmallVector<unsigned> Registers = numbers("registers");
    rewrite(MI, [&](MachineOperand &Operand) { return Registers[Operand.getOperandNo()]; });
    if (!MI.isIdentityCopy())
      return;
    if (MI.getNumOperands() > 2 || MI.getOperand(1).isUndef())
      MI.setDesc(TII.get(TargetOpcode::KILL));
    else
      erase();
  }

  void assignFolded() {
    MachineInstr &Old = *instruction();
    SmallVector<unsigned> Registers = numbers("registers"), Positions = numbers("at");
    Folded New = fold(Old, Positions, slot());
    if (!New.MI)
      fail("an instruction of " + MF.getName() + " has lost its form with memory");
    rewrite(*New.MI, [&](MachineOperand &Use) { return Registers[New.Origins[Use.getReg()]]; });
    if (!Old.getOperand(Positions[0]).isDef())
      MF.substituteDebugValuesForInst(Old, *New.MI, Positions[0]);
    else if (unsigned Number = Old.peekDebugInstrNum())
      MF.makeDebugValueSubstitution({Number, Positions[0]},
                                    {New.MI->getDebugInstrNum(), MF.DebugOperandMemNumber});
#if LLVM_VERSION_MAJOR > 19
    if (Old.isCandidateForAdditionalCallInfo())
      MF.moveAdditionalCallInfo(&Old, New.MI);
#endif
    erase();
    instruction() = New.MI;
  }

  void erase() { std::exchange(instruction(), nullptr)->eraseFromParent(); }

  void keep() {
    for (unsigned Reg : numbers("registers"))
      instruction()->addOperand(MachineOperand::CreateReg(Reg, /*isDef=*/false, /*isImp=*/true));
    // LLVM sinks only renamable copies into a successor.
    for (MachineInstr &MI :
         make_range(instruction()->getIterator(), instruction()->getParent()->instr_end()))
      if (MI.isCopy())
        MI.getOperand(0).setIsRenamable(false);
  }

  /// The operand of the debugger's use with this number. A φ gets its instruction now.
  MachineOperand *debugOperand(size_t Use) {
    if (Use < DebugOperands.size())
      return DebugOperands[Use].Operand;
    // MIR does not record the φs.
    if (Use - DebugOperands.size() >= DebugPhis.size())
      return nullptr;
    unsigned Number = DebugPhis[Use - DebugOperands.size()];
    auto &Phi = MF.DebugPHIPositions.find(Number)->second;
    MachineInstr *MI = BuildMI(*Phi.MBB, Phi.MBB->SkipPHIsAndLabels(Phi.MBB->begin()), DebugLoc(),
                               TII.get(TargetOpcode::DBG_PHI))
                           .addReg(Phi.Reg)
                           .addImm(Number);
    MI->getOperand(0).setSubReg(Phi.SubReg);
    return &MI->getOperand(0);
  }

  void locate() { place(debugOperand(number("use"))); }

  void describe() {
    MachineInstr *MI = MF.CloneMachineInstr(debugOperand(number("use"))->getParent());
    Block->insert(Cursor, MI);
    place(&MI->getDebugOperand(0));
  }

  void place(MachineOperand *Operand) {
    if (!Operand || !isVirtual(*Operand) || !(has("register") || has("slot")))
      return;
    MachineInstr &MI = *Operand->getParent();
    Register Reg = Operand->getReg();
    if (has("register")) {
      Operand->substPhysReg(number("register"), TRI);
    } else if (MI.isDebugPHI()) {
      unsigned Part = Operand->getSubReg();
      unsigned Bits = Part ? TRI.getSubRegIdxSize(Part) : TRI.getRegSizeInBits(Reg, MRI);
      Operand->ChangeToFrameIndex(slot());
      MI.addOperand(MachineOperand::CreateImm(Bits));
    } else if (MI.isDebugValue()) {
      updateDbgValueForSpill(MI, slot(), Reg);
    }
  }

  /// Shrink-wrapping puts the prologue before the first use of the stack pointer.
  void pinPrologue() {
    Register Stack = MF.getSubtarget().getTargetLowering()->getStackPointerRegisterToSaveRestore();
    BuildMI(MF.front(), MF.front().begin(), DebugLoc(), TII.get(TargetOpcode::KILL), Stack)
        .addUse(Stack);
  }

  /// An error in the compiler's own form, with the source line.
  void reject() {
    const MachineInstr *MI = has("instruction") ? instruction() : nullptr;
    const Function &IR = MF.getFunction();
#if LLVM_VERSION_MAJOR > 19
    if (MI && MI->isInlineAsm())
      return MI->emitInlineAsmError(word("message"));
#endif
    IR.getContext().diagnose(
        DiagnosticInfoUnsupported(IR, word("message"), MI ? MI->getDebugLoc() : DebugLoc()));
  }

  /// Removes what is left of the virtual registers, and marks which physical ones are live.
  void finish() {
    for (MachineBasicBlock &Each : MF)
      for (MachineInstr &MI : make_early_inc_range(Each)) {
        if (none_of(MI.operands(), isVirtual))
          continue;
        if (MI.isDebugValueLike())
          MI.setDebugValueUndef();
        else if (MI.isDebugInstr())
          MI.eraseFromParent();
        else
          fail("a virtual register is left in " + MF.getName());
      }
    MF.DebugPHIPositions.clear();
    MRI.clearVirtRegs();
    MRI.leaveSSA();
    MF.getProperties().set(MachineFunctionProperties::Property::NoVRegs);
    SmallVector<MachineBasicBlock *> Inner(post_order(&MF));
    Inner.pop_back();
    fullyRecomputeLiveIns(Inner);
    for (MachineBasicBlock &Each : MF)
      recomputeLivenessFlags(Each);
  }

  json::Object Edit;
  std::vector<int> Slots;
  StringMap<const TargetRegisterClass *> Classes;
  /// Where moves go.
  MachineBasicBlock *Block = nullptr;
  MachineBasicBlock::iterator Cursor;
};
} // namespace regopt
