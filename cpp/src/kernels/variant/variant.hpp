#pragma once

#include "kernels/kernels.hpp"

namespace conbandit::variant {

VectorKernels vector_kernels();
FactorKernels factor_kernels();
RoughKernels rough_kernels();
ScreenKernels screen_kernels();
EvoiKernels evoi_kernels();
ChecksumKernels checksum_kernels();
DenseKernels dense_kernels();
const NetworkKernels& network_kernels();
const ProcessKernels& process_kernels();

}  // namespace conbandit::variant
