// What a function has become at the end of code generation. built.rs has the other end.
#pragma once

#include "function.h"
#include "llvm/CodeGen/MachineInstrBuilder.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/MC/MCContext.h"

namespace regopt {
/// The source line of each instruction before allocation, or 0. Inlined code has that of its call.
inline void writeLines(MachineFunction &MF, json::OStream &Out) {
  Out.attribute("name", text(MF.getName()));
  if (const DISubprogram *Function = MF.getFunction().getSubprogram())
    Out.attribute("file", text(Function->getFilename()));
  Out.attributeArray("lines", [&] {
    for (MachineBasicBlock &Block : MF)
      for (MachineInstr &MI : instructionsWithoutDebug(Block.begin(), Block.end(), false)) {
        const DILocation *Place = MI.getDebugLoc();
        while (Place && Place->getInlinedAt())
          Place = Place->getInlinedAt();
        Out.value(Place ? Place->getLine() : 0);
      }
  });
}

/// Puts a label at the start of a block, by which it is found in the assembly.
inline std::string label(MachineBasicBlock &Block) {
  MachineFunction &MF = *Block.getParent();
  std::string Name =
      (".Lregopt_" + Twine(MF.getFunctionNumber()) + "_" + Twine(Block.getNumber())).str();
  const MCInstrDesc &Label = MF.getSubtarget().getInstrInfo()->get(TargetOpcode::EH_LABEL);
  BuildMI(Block, Block.begin(), DebugLoc(), Label).addSym(MF.getContext().getOrCreateSymbol(Name));
  return Name;
}

inline void writeCounts(const MachineBasicBlock &Block, json::OStream &Out) {
  int Instructions = 0;
  int Accesses = 0;
  for (const MachineInstr &MI : Block.instrs()) {
    if (MI.isMetaInstruction() || MI.isBundle())
      continue;
    ++Instructions;
    Accesses += MI.mayLoad(MachineInstr::IgnoreBundle) ? 1 : 0;
    Accesses += MI.mayStore(MachineInstr::IgnoreBundle) ? 1 : 0;
  }
  Out.attribute("instructions", Instructions);
  Out.attribute("accesses", Accesses);
}

/// The blocks in their final order, which this labels.
inline void writeBuilt(MachineFunction &MF, json::OStream &Out) {
  Out.attribute("name", text(MF.getName()));
  Out.attributeArray("blocks", [&] {
    for (MachineBasicBlock &Block : MF)
      Out.object([&] {
        Out.attribute("number", Block.getNumber());
        writeCounts(Block, Out);
        Out.attribute("label", label(Block));
        Out.attributeArray("successors", [&] {
          // NOLINTNEXTLINE(llvm-qualified-auto): in LLVM 19 this iterator is no pointer.
          for (auto Edge = Block.succ_begin(); Edge != Block.succ_end(); ++Edge)
            Out.object([&] {
              Out.attribute("number", (*Edge)->getNumber());
              Out.attribute("weight", Block.getSuccProbability(Edge).getNumerator());
            });
        });
      });
  });
}
} // namespace regopt
