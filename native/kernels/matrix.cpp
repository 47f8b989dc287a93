#include "kernels/matrix.hpp"

#define TEXTCERT_KERNELS "kernels/matrix.inl"
#include "kernels/each_instruction_set.hpp"

namespace textcert {

void multiply(const MatrixProduct& product) {
  TEXTCERT_KERNEL(multiply)(product);
}

}  // namespace textcert
