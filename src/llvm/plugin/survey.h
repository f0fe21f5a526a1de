// Writes down what LLVM knows of a function. facts.rs says what each field means.
#pragma once

#include "function.h"
#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/CodeGen/MachineJumpTableInfo.h"
#include "llvm/CodeGen/PseudoSourceValue.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Function.h"

namespace regopt {
class Survey : public NumberedFunction {
public:
  Survey(MachineFunction &MF, json::OStream &Out) : NumberedFunction(MF), Out(Out) {
    for (auto [Position, Block] : enumerate(Blocks))
      Positions[Block] = Position;
  }

  void writeRegisters() {
    objects("registers", seq(TRI.getNumRegs()), [&](MCRegister Reg) {
      Out.attribute("name", StringRef(TRI.getName(Reg)).lower());
      if (!Reg)
        return;
      flag("constant", TRI.isConstantPhysReg(Reg));
      // The halves that no instruction can name, such as that of eax above ax, do not count.
      SmallVector<unsigned> All, Named;
      for (MCRegUnit Unit : TRI.regunits(Reg)) {
        All.push_back(static_cast<unsigned>(Unit));
        if (TRI.isInAllocatableClass(*MCRegUnitRootIterator(Unit, &TRI)))
          Named.push_back(All.back());
      }
      numbers("units", Named.empty() ? All : Named);
      Out.attributeArray("parts", [&] {
        for (MCSubRegIndexIterator Part(Reg, &TRI); Part.isValid(); ++Part)
          if (TRI.isInAllocatableClass(Part.getSubReg()))
            Out.value({Part.getSubRegIndex(), Part.getSubReg().id()});
      });
    });
    Out.attributeArray("offsets", [&] {
      for (unsigned Index : seq(TRI.getNumSubRegIndices()))
        Out.value(Index ? TRI.getSubRegIdxOffset(Index) : 0);
    });
  }

  void writeFunction() {
    identify(Out);
    writeFrame();
    writeBlocks([&](MachineInstr &MI) {
      writeForm(MI);
      writeConstraints(MI);
    });
    writeDebugUses();
    if (!MF.useDebugInstrRef())
      writeAssignments();
    if (const uint32_t *Mask = TRI.getCustomEHPadPreservedMask(MF))
      Out.attribute("pad_mask", indexIn(Masks, Mask));
    objects("virtuals", Virtuals, [&](Register Reg) {
      Out.attribute("number", VirtReg2IndexFunctor()(Reg));
      if (!MRI.getVRegName(Reg).empty())
        Out.attribute("name", text(MRI.getVRegName(Reg)));
      if (const TargetRegisterClass *Class = MRI.getRegClassOrNull(Reg)) {
        Out.attribute("class", indexIn(Classes, Class));
        Out.attribute("stored_from", indexIn(Classes, storedFrom(Class)));
      }
    });
    objects("classes", make_first_range(Classes), [&](const TargetRegisterClass *Class) {
      Out.attribute("name", TRI.getRegClassName(Class));
      Out.attribute("bytes", TRI.getSpillSize(*Class));
      ArrayRef<MCPhysReg> Order = Class->getRawAllocationOrder(MF);
      numbers("members", Order);
      numbers("avoided",
              make_filter_range(*Class, [&](MCPhysReg Reg) { return !is_contained(Order, Reg); }));
    });
    writeMasks();
    for (int Slot : make_second_range(Slots))
      Frame.RemoveStackObject(Slot);
  }

  /// Marks each instruction with its number, in metadata that allocators ignore and preserve.
  void tag() {
    LLVMContext &Context = MF.getFunction().getContext();
    for (auto [Number, MI] : enumerate(Instructions)) {
      Constant *Tag = ConstantInt::get(Type::getInt32Ty(Context), Number);
      MI->setPCSections(MF, MDNode::get(Context, ConstantAsMetadata::get(Tag)));
    }
  }

  /// The function after LLVM's allocator. This removes the tags.
  void writeResult() {
    Out.attribute("name", text(MF.getName()));
    writeBlocks([&](MachineInstr &MI) {
      if (MDNode *Tag = MI.getPCSections())
        Out.attribute("tag", mdconst::extract<ConstantInt>(Tag->getOperand(0))->getZExtValue());
      MI.setPCSections(MF, nullptr);
    });
    writeMasks();
  }

private:
  void flag(StringRef Name, bool IsSet) {
    if (IsSet)
      Out.attribute(Name, true);
  }

  template <typename Range> void numbers(StringRef Name, const Range &Numbers) {
    if (Numbers.begin() != Numbers.end())
      Out.attributeArray(Name, [&] {
        for (auto Number : Numbers)
          Out.value(static_cast<int64_t>(Number));
      });
  }

  template <typename Range, typename Writer>
  void objects(StringRef Name, Range &&Items, const Writer &Write) {
    if (Items.begin() != Items.end())
      Out.attributeArray(Name, [&] {
        for (auto &&Item : Items)
          Out.object([&] { Write(Item); });
      });
  }

  template <typename Range> auto positions(const Range &Some) {
    return map_range(Some, [&](const MachineBasicBlock *Block) { return Positions[Block]; });
  }

  template <typename Key> static unsigned indexIn(MapVector<Key, unsigned> &Table, Key Item) {
    return Table.insert({Item, Table.size()}).first->second;
  }

  void writeFrame() {
    numbers("reserved", MRI.getReservedRegs().set_bits());
    SmallVector<MCPhysReg> Saved;
    for (const MCPhysReg *Reg = MRI.getCalleeSavedRegs(); *Reg; ++Reg)
      Saved.push_back(*Reg);
    numbers("callee_saved", Saved);
    flag("returns_twice", MF.exposesReturnsTwice());
    flag("funclets", MF.hasEHFunclets());
    flag("optimizes_size", MF.getFunction().hasOptSize());
    flag("shrink_wraps", !MF.getFunction().hasOptNone() &&
                             MF.getSubtarget().getFrameLowering()->enableShrinkWrapping(MF));
    flag("has_locals", Frame.getObjectIndexEnd() > 0);
    Out.attribute("code_alignment",
                  MF.getSubtarget().getTargetLowering()->getMinFunctionAlignment().value());
    Out.attribute("frame_bytes", Frame.estimateStackSize(MF));
    const Function &IR = MF.getFunction();
    if (IR.hasFnAttribute("probe-stack"))
      Out.attribute("probe_bytes", IR.getFnAttributeAsParsedInteger("stack-probe-size", 4096));
    if (const MachineJumpTableInfo *Tables = MF.getJumpTableInfo())
      objects("tables", Tables->getJumpTables(), [&](const MachineJumpTableEntry &Table) {
        numbers("blocks", positions(Table.MBBs));
      });
  }

  void writeMasks() {
    objects("masks", make_first_range(Masks), [&](const uint32_t *Mask) {
      auto IsPreserved = [&](unsigned Reg) {
        return TRI.isInAllocatableClass(Reg) && !MachineOperand::clobbersPhysReg(Mask, Reg);
      };
      numbers("preserved", make_filter_range(seq(1U, TRI.getNumRegs()), IsPreserved));
    });
  }

  void writeBlocks(function_ref<void(MachineInstr &)> WriteMore) {
    objects("blocks", MF, [&](MachineBasicBlock &Block) {
      Out.attribute("number", Block.getNumber());
      flag("landing_pad", Block.isEHPad());
      flag("address_taken", Block.hasAddressTaken());
      numbers("live_ins", map_range(Block.liveins_dbg(), [](auto &In) { return In.PhysReg; }));
      objects("successors", seq(Block.succ_size()), [&](unsigned Index) {
        MachineBasicBlock::succ_iterator Edge = Block.succ_begin() + Index;
        Out.attribute("block", Positions[*Edge]);
        Out.attribute("weight", Block.getSuccProbability(Edge).getNumerator());
      });
      auto IsCode = [](MachineInstr &MI) { return !MI.isDebugInstr(); };
      objects("instructions", make_filter_range(Block, IsCode), [&](MachineInstr &MI) {
        writeInstruction(MI);
        WriteMore(MI);
      });
    });
  }

  void writeInstruction(MachineInstr &MI) {
    Out.attribute("opcode", TII.getName(MI.getOpcode()));
    flag("terminator", MI.isTerminator());
    flag("barrier", MI.isBarrier());
    flag("indirect", MI.isIndirectBranch());
    flag("call", MI.isCall());
    flag("bundle", MI.isBundled());
    flag("frame_setup", MI.getFlag(MachineInstr::FrameSetup));
    SmallVector<MachineBasicBlock *> Targets;
    std::optional<int> Slot;
    const uint32_t *Mask = nullptr;
    for (MachineOperand &Operand : MI.operands())
      if (Operand.isMBB())
        Targets.push_back(Operand.getMBB());
      else if (Operand.isRegMask())
        Mask = Operand.getRegMask();
      else if (Operand.isFI())
        Slot = Operand.getIndex();
    numbers("targets", positions(Targets));
    if (Mask)
      Out.attribute("mask", indexIn(Masks, Mask));
    if (Slot && Frame.isSpillSlotObjectIndex(*Slot))
      Out.attribute("slot", *Slot);
    flag("loads_argument", Slot && MI.mayLoad() && Frame.isImmutableObjectIndex(*Slot));
    flag("loads_pool", any_of(MI.memoperands(), [](const MachineMemOperand *Access) {
           const PseudoSourceValue *Source = Access->getPseudoValue();
           return Source && (Source->isConstantPool() || Source->isGOT());
         }));
    auto IsVariable = [&](MachineOperand &Use) {
      return Use.getReg().isVirtual() || (Use.getReg() && MRI.isAllocatable(Use.getReg()));
    };
    bool MayRecur = MI.getNumExplicitDefs() == 1 && none_of(MI.all_uses(), IsVariable) &&
                    !MI.getPreInstrSymbol() && !MI.getPostInstrSymbol() &&
                    !MI.getFlag(MachineInstr::FrameSetup);
    flag("rematerializable", MayRecur && TII.isTriviallyReMaterializable(MI));
    flag("pure", MayRecur && isPure(MI));
    // The flags and the stack pointer matter only to whether a definition can be repeated.
    auto IsRegister = [&](MachineOperand &Operand) {
      return Operand.isReg() && Operand.getReg() &&
             (MayRecur || !Operand.isImplicit() || IsVariable(Operand) ||
              any_of(TRI.subregs(Operand.getReg()),
                     [&](MCPhysReg Part) { return MRI.isAllocatable(Part); }));
    };
    objects("mentions", make_filter_range(MI.operands(), IsRegister),
            [&](MachineOperand &Operand) { writeMention(MI, Operand); });
  }

  void writeForm(MachineInstr &MI) {
    std::string Form;
    SmallVector<int64_t> Immediates;
    for (MachineOperand &Operand : MI.explicit_operands()) {
      if (Operand.isReg())
        Form += Operand.getReg() ? 'r' : '-';
      else if (Operand.isImm())
        Form += 'i';
      else
        Form += Operand.isFI() ? 'f' : 's';
      if (Operand.isImm())
        Immediates.push_back(Operand.getImm());
    }
    Out.attribute("form", Form);
    numbers("immediates", Immediates);
    flag("adjusts_stack", TII.isFrameInstr(MI));
  }

  static bool isPure(const MachineInstr &MI) {
    return !MI.hasUnmodeledSideEffects() && !MI.mayStore() && !MI.mayRaiseFPException() &&
           !MI.isCall() && !MI.isTerminator() && !MI.isInlineAsm() && !MI.isNotDuplicable() &&
           !MI.isConvergent() && (!MI.mayLoad() || MI.isDereferenceableInvariantLoad());
  }

  void writeMention(MachineInstr &MI, MachineOperand &Operand) {
    unsigned Position = Operand.getOperandNo();
    Register Reg = Operand.getReg();
    Out.attribute("at", Position);
    if (Reg.isVirtual()) {
      Virtuals.insert(Reg);
      Out.attribute("virtual", VirtReg2IndexFunctor()(Reg));
      if (const TargetRegisterClass *Class = MI.getRegClassConstraint(Position, &TII, &TRI))
        Out.attribute("class", indexIn(Classes, Class));
    } else {
      Out.attribute("physical", Reg.id());
      flag("renamable", Operand.isRenamable());
      flag("dead", Operand.isDead());
      flag("kill", Operand.isKill());
    }
    if (Operand.getSubReg())
      Out.attribute("part", Operand.getSubReg());
    flag("def", Operand.isDef());
    flag("implicit", Operand.isImplicit());
    flag("undef", Operand.isUndef());
    flag("early", Operand.isEarlyClobber());
    if (unsigned Result = 0; MI.isRegTiedToDefOperand(Position, &Result))
      Out.attribute("tied", Result);
  }

  int slotFor(const TargetRegisterClass *Class) {
    auto [Entry, IsNew] = Slots.try_emplace(Class);
    if (IsNew)
      Entry->second = createSlot(*Class);
    return Entry->second;
  }

  /// The class that the instruction accepts which spills this class. A pseudo-instruction does not
  /// count: without AVX-512VL, that for xmm16 would not clear the rest of the register.
  const TargetRegisterClass *storedFrom(const TargetRegisterClass *Class) {
    auto [Entry, IsNew] = Stored.try_emplace(Class, Class);
    if (!IsNew || !Class->isAllocatable())
      return Entry->second;
    MachineBasicBlock &Block = MF.front();
    auto First = Block.begin();
    Register Reg = scratch(0, Class);
    TII.storeRegToStackSlot(Block, First, Reg, false, slotFor(Class), Class AND_IN_19(&TRI), Reg);
    if (auto Use = MRI.use_begin(Reg);
        MRI.hasOneUse(Reg) && !Use->getSubReg() && !Use->getParent()->isPseudo())
      if (auto *Wider = Use->getParent()->getRegClassConstraint(Use->getOperandNo(), &TII, &TRI))
        Entry->second = Wider;
    Block.erase(Block.begin(), First);
    return Entry->second;
  }

  /// Whether the folded form accepts for each other operand what `MI` accepts.
  bool asksNoMore(const MachineInstr &MI, const Folded &Form) {
    return all_of(make_filter_range(Form.MI->operands(), isVirtual), [&](MachineOperand &Operand) {
      auto Origin = Form.Origins.find(Operand.getReg());
      if (Origin == Form.Origins.end())
        return false;
      auto *Before = MI.getRegClassConstraint(Origin->second, &TII, &TRI);
      auto *After = Form.MI->getRegClassConstraint(Operand.getOperandNo(), &TII, &TRI);
      return !After || (Before && all_of(*Before, [&](MCPhysReg Reg) {
                          return After->contains(Reg) || MRI.isReserved(Reg);
                        }));
    });
  }

  /// The folds: of each operand alone, and of the first two if they read the same register.
  void writeConstraints(MachineInstr &MI) {
    auto HasNoClass = [&](MachineOperand &Operand) {
      return isVirtual(Operand) && !MRI.getRegClassOrNull(Operand.getReg());
    };
    if (!isTargetSpecificOpcode(MI.getOpcode()) || MI.isBundled() || MI.isReturn() ||
        any_of(MI.operands(), HasNoClass))
      return;
    SmallVector<std::pair<SmallVector<unsigned, 2>, unsigned>> Folds;
    auto Try = [&](const SmallVector<unsigned, 2> &Operands) {
      Register Reg = MI.getOperand(Operands[0]).getReg();
      MachineInstr *Definition = MRI.getUniqueVRegDef(Reg);
      std::optional<int> Argument = Definition ? argumentSlot(*Definition) : std::nullopt;
      Folded Form = fold(MI, Operands, Argument ? *Argument : slotFor(MRI.getRegClass(Reg)));
      if (!Form.MI)
        return;
      if (asksNoMore(MI, Form))
        Folds.push_back({Operands, Form.MI->getOpcode()});
      Form.MI->eraseFromParent();
    };
    for (MachineOperand &Operand : make_filter_range(MI.explicit_operands(), isVirtual)) {
      unsigned Position = Operand.getOperandNo();
      if (Operand.isUse() && (Operand.isTied() || Operand.isUndef()))
        continue;
      if (Position == 1 && Operand.isIdenticalTo(MI.getOperand(0)))
        Try({0, 1});
      Try({Position});
    }
    objects("folds", Folds, [&](auto &Fold) {
      numbers("at", Fold.first);
      Out.attribute("opcode", TII.getName(Fold.second));
    });
    flag("argument_slot", argumentSlot(MI).has_value());
  }

  void writeDebugUses() {
    Out.attributeArray("debug_uses", [&] {
      auto Write = [&](Register Reg, unsigned Part, MachineBasicBlock *Block, size_t Before) {
        Out.value(json::Object{{"virtual", VirtReg2IndexFunctor()(Reg)},
                               {"part", Part},
                               {"block", Positions[Block]},
                               {"before", Before}});
      };
      for (auto [Use, Next] : DebugOperands)
        Write(Use->getReg(), Use->getSubReg(), Use->getParent()->getParent(), Next);
      for (unsigned Number : DebugPhis) {
        auto &Phi = MF.DebugPHIPositions.find(Number)->second;
        Write(Phi.Reg, Phi.SubReg, Phi.MBB, 0);
      }
    });
  }

  void writeAssignments() {
    MapVector<DebugVariable, unsigned> Variables;
    objects("assignments", DebugValues, [&](const DebugValue &Value) {
      const MachineInstr &MI = *Value.MI;
      DebugVariable Variable(MI.getDebugVariable(), MI.getDebugExpression(),
                             MI.getDebugLoc()->getInlinedAt());
      Out.attribute("variable", indexIn(Variables, Variable));
      if (MI.getNumDebugOperands() == 1 && isVirtual(MI.getDebugOperand(0)))
        Out.attribute("use", Value.FirstUse);
      Out.attribute("block", Positions[MI.getParent()]);
      Out.attribute("before", Value.NextInstruction);
    });
  }

  json::OStream &Out;
  DenseMap<const MachineBasicBlock *, unsigned> Positions;
  SetVector<Register> Virtuals;
  MapVector<const TargetRegisterClass *, unsigned> Classes;
  MapVector<const uint32_t *, unsigned> Masks;
  DenseMap<const TargetRegisterClass *, int> Slots;
  DenseMap<const TargetRegisterClass *, const TargetRegisterClass *> Stored;
};
} // namespace regopt
