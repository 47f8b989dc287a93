// The core's one entry point. The addon and the WASM module each own a Core and forward calls to it.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>

#include "core/record.hpp"

namespace textcert {

// Anything that lives between calls, such as a network or a search. The host holds a handle to it.
class Resource {
 public:
  virtual ~Resource() = default;
};

class Core {
 public:
  Record call(const std::string& operation, const Record& arguments);

  // Returns {handle}.
  Record keep(std::shared_ptr<Resource> resource);
  void release(int handle) { resources.erase(handle); }

  // The resource whose handle is the argument `name`.
  template <class Kind>
  std::shared_ptr<Kind> find(const Record& arguments, const std::string& name) const {
    const auto entry = resources.find(arguments.integer(name, 0));
    auto resource = entry == resources.end() ? nullptr : std::dynamic_pointer_cast<Kind>(entry->second);
    if (!resource) throw std::invalid_argument("core argument '" + name + "' is not a live handle of that kind");
    return resource;
  }

 private:
  std::unordered_map<int, std::shared_ptr<Resource>> resources;
  int lastHandle = 0;
};

// Defining one at namespace scope makes `run` callable by name.
struct Operation {
  using Function = Record (*)(Core&, const Record&);
  Operation(const char* name, Function run);
};

}  // namespace textcert
