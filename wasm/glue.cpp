// Exposes the core to src/engine/wasm.ts: fill in the arguments, call, then walk the results.
#include <emscripten/emscripten.h>

#include "core/core.hpp"

namespace {

using textcert::Record;
using textcert::Value;

// Mirrored in src/engine/wasm.ts.
struct FieldView {
  const char* name;
  size_t nameLength;
  size_t kind;
  void* data;
  size_t length;
};

textcert::Core core;
Record arguments;
Record results;
std::string nextName;
FieldView view;

Value blankValue(int kind, size_t length) {
  switch (kind) {
    case 0:
      return 0.0;
    case 1:
      return std::string(length, '\0');
    case 2:
      return std::vector<float>(length);
    case 3:
      return std::vector<double>(length);
    default:
      return std::vector<int32_t>(length);
  }
}

FieldView* describe(const std::string& name, Value& value) {
  view = {name.data(), name.size(), value.index(), std::get_if<double>(&value), 1};
  std::visit(
      [](auto& content) {
        if constexpr (!std::is_same_v<decltype(content), double&>) {
          view.data = content.data();
          view.length = content.size();
        }
      },
      value);
  return &view;
}

// Runs `body`. On an exception the only result is its message, and the arguments are dropped.
template <class Body>
bool attempt(Body body) {
  try {
    body();
    return true;
  } catch (const std::exception& error) {
    arguments = Record();
    results = Record().set("message", std::string(error.what()));
    return false;
  }
}

}  // namespace

extern "C" {

// Returns room for the name of the next argument or operation.
EMSCRIPTEN_KEEPALIVE char* reserveName(size_t length) {
  nextName.resize(length);
  return nextName.data();
}

// Returns a view of room for the argument's content, or null on failure.
EMSCRIPTEN_KEEPALIVE FieldView* addArgument(int kind, size_t length) {
  if (!attempt([=] { arguments.set(nextName, blankValue(kind, length)); })) return nullptr;
  return describe(nextName, arguments.fields[nextName]);
}

EMSCRIPTEN_KEEPALIVE bool call() {
  return attempt([] {
    results = core.call(nextName, arguments);
    arguments = Record();
  });
}

// Returns null past the last result.
EMSCRIPTEN_KEEPALIVE FieldView* result(size_t index) {
  if (index >= results.fields.size()) return nullptr;
  auto& [name, value] = *std::next(results.fields.begin(), index);
  return describe(name, value);
}
}
