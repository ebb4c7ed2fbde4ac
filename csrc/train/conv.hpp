// The three ways to convolve. Each gives the output, the gradient of the input and the gradient of the weights.
#pragma once

#include "train/kernels.hpp"

namespace ppsuite::train {

struct ConvMethod {
    void (*forward)(Tensor x, Tensor w, Slide slide, Tensor y);
    void (*input_gradient)(Tensor dy, Tensor w, Slide slide, Tensor dx);
    void (*weight_gradient)(Tensor x, Tensor dy, Slide slide, Tensor dw);
};

extern const ConvMethod winograd;  // dense 3 x 3, stride 1, padding 1
extern const ConvMethod direct;    // any dense convolution
extern const ConvMethod depthwise;

}  // namespace ppsuite::train
