// regopt's plug-in for clang and llc. It reports facts and carries out edits, and decides nothing.
//
// To allocate the functions of a file side by side, regopt must see them all before it edits the
// first. So where code generation begins, a copy of the compiler's process runs ahead, surveys
// each function, and writes no output. The compiler itself then asks for each function's edits.
#include "built.h"
#include "editor.h"
#include "survey.h"
#include "llvm/CodeGen/LiveIntervals.h"
#include "llvm/CodeGen/MachineDominators.h"
#include "llvm/CodeGen/MachineFunctionPass.h"
#include "llvm/CodeGen/RegAllocPBQP.h"
#include "llvm/IR/Module.h"
#include <unistd.h>

#if LLVM_VERSION_MAJOR > 19
#include "llvm/Analysis/RuntimeLibcallInfo.h"
#include "llvm/Analysis/TargetLibraryInfo.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/CodeGen/MIRPrinter.h"
#include "llvm/CodeGen/MachineModuleInfo.h"
#include "llvm/CodeGen/Passes.h"
#include "llvm/CodeGen/TargetPassConfig.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/Support/CrashRecoveryContext.h"
#include "llvm/Support/Signals.h"
#include "llvm/Target/RegisterTargetPassConfigCallback.h"
#include <fcntl.h>
#include <sys/wait.h>
#endif

namespace regopt {
namespace {
/// Whether this process is the copy that runs ahead.
bool IsScout = false;

/// A pass that leaves every analysis valid, so that LLVM's allocator decides as it always does.
struct ReadingPass : MachineFunctionPass {
  using MachineFunctionPass::MachineFunctionPass;

  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.setPreservesAll();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }
};

struct SurveyPass : ReadingPass {
  static inline char ID;
  bool HasSentRegisters = false;

  SurveyPass() : ReadingPass(ID) {}

  bool doInitialization(Module &IR) override {
    send("unit", [&](json::OStream &Out) {
      Out.attribute("llvm", LLVM_VERSION_MAJOR);
      Out.attribute("source", text(IR.getModuleIdentifier()));
      Out.attribute("triple", Triple(IR.getTargetTriple()).str());
    });
    return ReadingPass::doInitialization(IR);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (MF.empty())
      return false;
    if (!std::exchange(HasSentRegisters, true))
      send("registers", [&](json::OStream &Out) { Survey(MF, Out).writeRegisters(); });
#if LLVM_VERSION_MAJOR > 19
    sendMir("function-text", getAnalysis<MachineModuleInfoWrapperPass>().getMMI(), MF);
#endif
    send("function", [&](json::OStream &Out) {
      Survey Function(MF, Out);
      Function.writeFunction();
      if (isWanted("result"))
        Function.tag();
    });
    return false;
  }

  bool doFinalization(Module &IR) override {
#if LLVM_VERSION_MAJOR > 19
    sendMir("module-text", IR);
#endif
    send("surveyed", [](json::OStream &) {});
    if (IsScout)
      _exit(0);
    return false;
  }

#if LLVM_VERSION_MAJOR > 19
  template <typename... Subject> static void sendMir(StringRef Kind, const Subject &...What) {
    if (!isWanted("mir"))
      return;
    std::string Text;
    raw_string_ostream Buffer(Text);
    printMIR(Buffer, What...);
    send(Kind, [&](json::OStream &Out) { Out.attribute("text", text(Text)); });
  }
#endif
};

struct ResultPass : ReadingPass {
  static inline char ID;

  ResultPass() : ReadingPass(ID) {}

  bool runOnMachineFunction(MachineFunction &MF) override {
    // Some targets allocate in rounds, each with its own rewriter.
    if (isWanted("result") && !MF.empty() && MF.getRegInfo().getNumVirtRegs() == 0)
      send("result", [&](json::OStream &Out) { Survey(MF, Out).writeResult(); });
    return false;
  }
};

/// LLVM's allocator runs next, and finds work only in the functions that are left to it.
struct ApplyPass : MachineFunctionPass {
  static inline char ID;

  ApplyPass() : MachineFunctionPass(ID) {}

  /// With instructions that are numbered anew, LLVM's allocator would decide otherwise than in
  /// clang. So these three are kept, and computed again only after edits.
  void getAnalysisUsage(AnalysisUsage &Usage) const override {
    Usage.addPreserved<MachineDominatorTreeWrapperPass>();
    Usage.addPreserved<SlotIndexesWrapperPass>();
    Usage.addPreserved<LiveIntervalsWrapperPass>();
    MachineFunctionPass::getAnalysisUsage(Usage);
  }

  bool runOnMachineFunction(MachineFunction &MF) override {
    if (MF.empty() || !Editor(MF).run())
      return false;
    if (auto *Dominators = getAnalysisIfAvailable<MachineDominatorTreeWrapperPass>())
      Dominators->getDomTree().recalculate(MF);
    if (auto *Indexes = getAnalysisIfAvailable<SlotIndexesWrapperPass>())
      Indexes->getSI().reanalyze(MF);
    if (auto *Intervals = getAnalysisIfAvailable<LiveIntervalsWrapperPass>())
      Intervals->getLIS().reanalyze(MF);
    return true;
  }
};

struct LinesPass : ReadingPass {
  static inline char ID;

  LinesPass() : ReadingPass(ID) {}

  bool runOnMachineFunction(MachineFunction &MF) override {
    send("lines", [&](json::OStream &Out) { writeLines(MF, Out); });
    return false;
  }
};

struct BuiltPass : ReadingPass {
  static inline char ID;

  BuiltPass() : ReadingPass(ID) {}

  bool runOnMachineFunction(MachineFunction &MF) override {
    send("built", [&](json::OStream &Out) { writeBuilt(MF, Out); });
    return true;
  }
};

RegisterPass<LinesPass> LinesName("regopt-lines", "regopt: source lines");
RegisterPass<BuiltPass> BuiltName("regopt-built", "regopt: final code");
RegisterPass<SurveyPass> SurveyName("regopt-survey", "regopt: survey");
RegisterPass<ResultPass> ResultName("regopt-result", "regopt: LLVM's result");
RegisterPass<ApplyPass> ApplyName("regopt-apply", "regopt: allocation");

/// `llc -run-pass` has a name for each of LLVM's allocators but this one.
struct PbqpName : PassInfo {
  static inline char ID;

  PbqpName()
      : PassInfo(
            "PBQP", "regopt-pbqp", &ID, []() -> Pass * { return createPBQPRegisterAllocator(); },
            false, false) {
    PassRegistry::getPassRegistry()->registerPass(*this);
  }
} Pbqp;

#if LLVM_VERSION_MAJOR > 19
/// Whether this process is a copy that has begun its trial build.
bool IsTrial = false;

/// Cuts the copy off from the compiler's files, and from the handlers that would delete them.
void becomeScout() {
  IsScout = true;
  CrashRecoveryContext::Disable();
  sys::unregisterHandlers();
  remove_fatal_error_handler();
  install_fatal_error_handler([](void *, const char *, bool) { _exit(1); });
  int Nowhere = open("/dev/null", O_RDWR);
  for (int Descriptor = 0; Descriptor < std::max(Nowhere, 1024); ++Descriptor)
    if (Descriptor != channel() && fcntl(Descriptor, F_GETFD) >= 0)
      dup2(Nowhere, Descriptor);
}

/// Returns in the copy at once, and in the compiler when the copy has ended.
void sendScout() {
  pid_t Scout = fork();
  if (Scout < 0)
    fail("cannot start a process");
  if (Scout == 0)
    return becomeScout();
  while (waitpid(Scout, nullptr, 0) < 0 && errno == EINTR) {
  }
}

/// Builds the module into an object of its own, whatever the compiler is to write, and ends the
/// copy.
struct TrialPass : ModulePass {
  static inline char ID;
  TargetMachine &Machine;
  std::string Path;

  TrialPass(TargetMachine &Machine, std::string Path)
      : ModulePass(ID), Machine(Machine), Path(std::move(Path)) {}

  bool doInitialization(Module &IR) override {
    const TargetOptions &Options = Machine.Options;
    std::error_code Error;
    raw_fd_ostream Object(Path, Error);
    legacy::PassManager Passes;
    Passes.add(createTargetTransformInfoWrapperPass(Machine.getTargetIRAnalysis()));
    Passes.add(new TargetLibraryInfoWrapperPass(
        TargetLibraryInfoImpl(IR.getTargetTriple(), Options.VecLib)));
    Passes.add(new RuntimeLibraryInfoWrapper(IR.getTargetTriple(), Options.ExceptionModel,
                                             Options.FloatABIType, Options.EABIVersion,
                                             Options.MCOptions.ABIName, Options.VecLib));
    IsTrial = true;
    if (Error || Machine.addPassesToEmitFile(Passes, Object, nullptr, CodeGenFileType::ObjectFile))
      _exit(1);
    Passes.run(IR);
    Object.close();
    _exit(0);
  }

  bool runOnModule(Module &) override { return false; }
};

/// Sends two copies ahead, one after the other. Returns in each with its pass added.
void sendTrials(TargetMachine &Machine, legacy::PassManagerBase &Passes) {
  for (const char *Object : {"/0.o", "/1.o"}) {
    send("round", [](json::OStream &) {});
    sendScout();
    if (IsScout)
      return Passes.add(new TrialPass(Machine, (setting("REGOPT_TRIALS") + Object).str()));
  }
  send("round", [](json::OStream &) {});
}

void addPasses(TargetMachine &Machine, legacy::PassManagerBase &Passes, TargetPassConfig *Config) {
  // Without optimization there is no scheduler, and the allocator rewrites by itself.
  bool Optimizes = Config->getOptimizeRegAlloc();
  AnalysisID Before = Optimizes ? &MachineSchedulerID : &TwoAddressInstructionPassID;
  AnalysisID After = Optimizes ? &VirtRegRewriterID : &RemoveRedundantDebugValuesID;
  if (isWanted("built"))
    Config->insertPass(Before, &LinesPass::ID);
  // After the last pass that every target runs at every level.
  if (isWanted("built") || IsTrial)
    Config->insertPass(&LiveDebugValuesID, &BuiltPass::ID);
  if (IsTrial)
    return Config->insertPass(Before, &ApplyPass::ID);
  if (isWanted("scout"))
    sendScout();
  if (IsScout || isWanted("survey")) {
    Config->insertPass(Before, &SurveyPass::ID);
    Config->insertPass(After, &ResultPass::ID);
  } else if (isWanted("apply") && isWanted("resume")) {
    Passes.add(new ApplyPass);
  } else if (isWanted("apply")) {
    if (isWanted("trials"))
      sendTrials(Machine, Passes);
    Config->insertPass(Before, &ApplyPass::ID);
  }
}

RegisterTargetPassConfigCallback Hook(addPasses);
#endif
} // namespace
} // namespace regopt
