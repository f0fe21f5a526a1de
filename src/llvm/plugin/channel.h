// The socket to regopt. Each message is one line of JSON; channel.rs has the other end.
#pragma once

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ErrorHandling.h"
#include "llvm/Support/JSON.h"
#include <cstdio>
#include <cstdlib>

namespace regopt {
using namespace llvm;

[[noreturn]] inline void fail(const Twine &Why) { report_fatal_error("regopt: " + Why, false); }

inline StringRef setting(const char *Name) {
  const char *Value = std::getenv(Name);
  return Value ? Value : "";
}

/// Whether regopt asks for this work. channel.rs lists the kinds.
inline bool isWanted(StringRef Work) {
  return is_contained(split(setting("REGOPT_WORK"), ','), Work);
}

inline int channel() {
  int Descriptor = 0;
  if (!to_integer(setting("REGOPT_CHANNEL"), Descriptor))
    fail("only regopt can run its plug-in");
  return Descriptor;
}

/// JSON must be UTF-8, and names need not be.
inline std::string text(StringRef Bytes) {
  return json::isUTF8(Bytes) ? Bytes.str() : json::fixUTF8(Bytes);
}

/// Sends `{Kind: {...}}`, whole or not at all.
inline void send(StringRef Kind, function_ref<void(json::OStream &)> Fields) {
  std::string Line;
  raw_string_ostream Buffer(Line);
  json::OStream Out(Buffer);
  Out.object([&] { Out.attributeObject(Kind, [&] { Fields(Out); }); });
  raw_fd_ostream(channel(), false) << Line << '\n';
}

inline json::Object receive() {
  static FILE *In = fdopen(channel(), "r");
  static char *Line = nullptr;
  static size_t Capacity = 0;
  if (!In || getline(&Line, &Capacity, In) < 0)
    fail("stopped, for the reason that follows");
  Expected<json::Value> Message = json::parse(Line);
  if (!Message || !Message->getAsObject())
    fail("the allocator sent no JSON object");
  return std::move(*Message->getAsObject());
}
} // namespace regopt
