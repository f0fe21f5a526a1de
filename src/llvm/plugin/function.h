// What the survey and the edits share: how they number things, and how they reach the stack.
#pragma once

#include "channel.h"
#include "llvm/CodeGen/MachineFrameInfo.h"
#include "llvm/CodeGen/MachineFunction.h"
#include "llvm/CodeGen/MachineRegisterInfo.h"
#include "llvm/CodeGen/TargetFrameLowering.h"
#include "llvm/CodeGen/TargetInstrInfo.h"
#include "llvm/CodeGen/TargetSubtargetInfo.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/xxhash.h"

// LLVM 19, which reads the MIR that users have kept, wants one more argument in some calls.
#if LLVM_VERSION_MAJOR == 19
#define AND_IN_19(Argument) , Argument
#else
#define AND_IN_19(Argument)
#endif

namespace regopt {
inline bool isVirtual(const MachineOperand &Operand) {
  return Operand.isReg() && Operand.getReg().isVirtual();
}

/// A function whose blocks and instructions are numbered in order, without the debugger's.
class NumberedFunction {
public:
  explicit NumberedFunction(MachineFunction &MF)
      : MF(MF), MRI(MF.getRegInfo()), Frame(MF.getFrameInfo()),
        TII(*MF.getSubtarget().getInstrInfo()), TRI(*MF.getSubtarget().getRegisterInfo()) {
    MRI.freezeReservedRegs();
    for (MachineBasicBlock &Block : MF) {
      Blocks.push_back(&Block);
      for (MachineInstr &MI : Block) {
        if (MI.isDebugValue())
          DebugValues.push_back({&MI, DebugOperands.size(), Instructions.size()});
        if (!MI.isDebugInstr())
          Instructions.push_back(&MI);
        else
          for (MachineOperand &Operand : make_filter_range(MI.operands(), isVirtual))
            DebugOperands.push_back({&Operand, Instructions.size()});
      }
    }
    append_range(DebugPhis, make_first_range(MF.DebugPHIPositions));
    sort(DebugPhis);
  }

  /// Writes what tells this function from any other.
  void identify(json::OStream &Out) const {
    std::string Shape;
    raw_string_ostream Words(Shape);
    for (const MachineInstr *MI : Instructions) {
      Words << ';' << MI->getOpcode() << ' ' << MI->getParent()->succ_size();
      for (const MachineOperand &Operand : MI->operands())
        if (Operand.isReg())
          Words << ',' << Operand.getReg().id() << '.' << Operand.getSubReg();
    }
    Out.attribute("name", text(MF.getName()));
    Out.attribute("fingerprint", utohexstr(xxh3_64bits(Shape)));
  }

protected:
  struct DebugOperand {
    MachineOperand *Operand;
    size_t NextInstruction;
  };

  struct DebugValue {
    MachineInstr *MI;
    size_t FirstUse;
    size_t NextInstruction;
  };

  /// An instruction with a slot among its operands. The others have new virtual registers.
  struct Folded {
    MachineInstr *MI = nullptr;
    /// For each of those registers, the position of the operand that it stands for.
    SmallDenseMap<Register, unsigned, 8> Origins;
  };

  /// A slot as LLVM's own allocators would make it.
  int createSlot(const TargetRegisterClass &Class) {
    Align Alignment = TRI.getSpillAlign(Class);
    if (!TRI.canRealignStack(MF))
      Alignment = std::min(Alignment, MF.getSubtarget().getFrameLowering()->getStackAlign());
    return Frame.CreateSpillStackObject(TRI.getSpillSize(Class), Alignment);
  }

  /// The incoming argument's slot that this instruction loads whole, if it does.
  std::optional<int> argumentSlot(const MachineInstr &MI) const {
    int Slot = 0;
    Register Loaded = TII.isLoadFromStackSlot(MI, Slot);
    if (!Loaded.isVirtual() || !Frame.isImmutableObjectIndex(Slot) || !MI.hasOneMemOperand() ||
        MI.memoperands()[0]->getSize() != TRI.getSpillSize(*MRI.getRegClass(Loaded)))
      return std::nullopt;
    return Slot;
  }

  /// A virtual register that nothing uses. Each index gives another.
  Register scratch(unsigned Index, const TargetRegisterClass *Class) {
    while (Scratch.size() <= Index)
      Scratch.push_back(MRI.createVirtualRegister(Class));
    MRI.setRegClass(Scratch[Index], Class);
    return Scratch[Index];
  }

  /// Puts before `MI` its form with the operands at `Positions` in `Slot`, if it has one.
  /// Folding may commute its instruction, so this works on a clone.
  Folded fold(MachineInstr &MI, ArrayRef<unsigned> Positions, int Slot) {
    Folded Result;
    MachineInstr *Clone = MF.CloneMachineInstr(&MI);
    for (MachineOperand &Operand : make_filter_range(Clone->operands(), isVirtual)) {
      unsigned Origin = Operand.getOperandNo();
      MI.isRegTiedToDefOperand(Origin, &Origin);
      bool IsFolded = is_contained(Positions, Origin);
      Operand.setReg(scratch(IsFolded ? Positions[0] : Origin, MRI.getRegClass(Operand.getReg())));
      if (!IsFolded)
        Result.Origins[Operand.getReg()] = Origin;
    }
    MI.getParent()->insert(MI.getIterator(), Clone);
    Result.MI = TII.foldMemoryOperand(*Clone, Positions, Slot);
    Clone->eraseFromParent();
    return Result;
  }

  MachineFunction &MF;
  MachineRegisterInfo &MRI;
  MachineFrameInfo &Frame;
  const TargetInstrInfo &TII;
  const TargetRegisterInfo &TRI;
  std::vector<MachineBasicBlock *> Blocks;
  std::vector<MachineInstr *> Instructions;
  /// The debugger's uses of virtual registers are these operands, and then these φs.
  std::vector<DebugOperand> DebugOperands;
  std::vector<unsigned> DebugPhis;
  std::vector<DebugValue> DebugValues;

private:
  SmallVector<Register> Scratch;
};
} // namespace regopt
