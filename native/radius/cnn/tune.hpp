#pragma once
#include <cstdlib>
namespace textcert {
inline float knob(const char* name, float value) {
  const char* text = getenv(name);
  return text ? atof(text) : value;
}
struct Tune {
  float leastShare = knob("LS", 2e-4f), damping = knob("DA", 0.03f), thresholdRate = knob("TR", 0.15f),
        levelRate = knob("LR", 0.15f), multiplierRate = knob("MR", 0.5f), softness = knob("SO", 0.3f),
        firstRate = knob("FR", 3), heat = knob("HE", 0.2f), leastHeat = knob("LH", 0.02f),
        leastPlay = knob("LP", 0.01f), patience = knob("PA", 10), rootSteps = knob("RS", 20), memory = knob("ME", 0.0f),
        branch = knob("BR", 0), debug = knob("DBG", 0), enumerate = knob("EN", 300), refresh = knob("RF", 4),
        band = knob("BA", 8), a = knob("KA", 0), b = knob("KB", 0), c = knob("KC", 0);
};
inline const Tune tune;
}  // namespace textcert
