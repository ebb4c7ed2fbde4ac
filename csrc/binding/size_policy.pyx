# distutils: sources = csrc/size_policy.cpp
from libcpp cimport bool

cdef extern from "size_policy.hpp" namespace "ppsuite" nogil:
    ctypedef int Side "ppsuite::SizePolicy::Side"

    cdef cppclass SizePolicy:
        Side side
        int size, max_side, multiple, min_width
        bool shrink, enlarge, pad

    cdef struct SizePlan:
        int width, height, padded_width, padded_height

    SizePlan plan_size(int width, int height, const SizePolicy& policy)


def plan(int width, int height, str side, int size, bool shrink, bool enlarge, int max_side, int multiple, bool pad,
         int min_width):
    cdef SizePolicy policy
    cdef int place = ("short", "long", "height", "none").index(side)
    policy.side = <Side>place
    policy.size, policy.shrink, policy.enlarge, policy.max_side = size, shrink, enlarge, max_side
    policy.multiple, policy.pad, policy.min_width = multiple, pad, min_width
    cdef SizePlan result = plan_size(width, height, policy)
    return result.width, result.height, result.padded_width, result.padded_height
