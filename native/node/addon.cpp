// Converts between JavaScript objects and the core's records. Each worker thread gets its own Core.
#include <napi.h>

#include <algorithm>

#include "core/core.hpp"

namespace textcert {
namespace {

template <class Element>
Value copyArray(const Napi::Value& value) {
  const auto array = value.As<Napi::TypedArrayOf<Element>>();
  return std::vector<Element>(array.Data(), array.Data() + array.ElementLength());
}

Value fromJavaScript(const std::string& name, const Napi::Value& value) {
  if (value.IsNumber() || value.IsBoolean()) return value.ToNumber().DoubleValue();
  if (value.IsString()) return value.As<Napi::String>().Utf8Value();
  if (value.IsTypedArray()) {
    const napi_typedarray_type type = value.As<Napi::TypedArray>().TypedArrayType();
    if (type == napi_float32_array) return copyArray<float>(value);
    if (type == napi_float64_array) return copyArray<double>(value);
    if (type == napi_int32_array) return copyArray<int32_t>(value);
  }
  throw std::invalid_argument("core argument '" + name + "' has the wrong type");
}

struct ToJavaScript {
  Napi::Env env;

  Napi::Value operator()(double value) const { return Napi::Number::New(env, value); }
  Napi::Value operator()(const std::string& value) const { return Napi::String::New(env, value); }

  template <class Element>
  Napi::Value operator()(const std::vector<Element>& values) const {
    auto array = Napi::TypedArrayOf<Element>::New(env, values.size());
    std::copy(values.begin(), values.end(), array.Data());
    return array;
  }
};

class Addon : public Napi::Addon<Addon> {
 public:
  Addon(Napi::Env, Napi::Object exports) { DefineAddon(exports, {InstanceMethod("call", &Addon::call)}); }

 private:
  Napi::Value call(const Napi::CallbackInfo& info) {
    require(info[0].IsString() && info[1].IsObject(), "call takes an operation's name and an object");
    const auto given = info[1].As<Napi::Object>();
    const Napi::Array names = given.GetPropertyNames();
    Record arguments;
    for (uint32_t index = 0; index < names.Length(); ++index) {
      const Napi::Value key = names.Get(index);
      const Napi::Value value = given.Get(key);
      const std::string name = key.ToString();
      if (!value.IsUndefined()) arguments.set(name, fromJavaScript(name, value));
    }
    const Record results = core.call(info[0].As<Napi::String>(), arguments);
    auto object = Napi::Object::New(info.Env());
    for (const auto& [name, value] : results.fields) object.Set(name, std::visit(ToJavaScript{info.Env()}, value));
    return object;
  }

  Core core;
};

}  // namespace
}  // namespace textcert

using TextcertAddon = textcert::Addon;
NODE_API_ADDON(TextcertAddon)
