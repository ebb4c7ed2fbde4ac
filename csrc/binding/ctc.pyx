# distutils: sources = csrc/ctc.cpp
from libc.stdint cimport int32_t
from libcpp cimport bool
from libcpp.vector cimport vector

cdef extern from "ctc.hpp" namespace "ppsuite" nogil:
    cdef cppclass StepProbabilities:
        const float* values
        int steps, classes

    cdef cppclass ReadCharacter:
        int32_t index, first_step, last_step
        float probability

    cdef cppclass Spaces:
        int32_t index
        bool faint

    vector[ReadCharacter] read_greedily(const StepProbabilities&, bool, const int32_t*, Spaces) except +


def read(const float[:, ::1] values, bool ctc, const int32_t[::1] read_as, int space, bool faint):
    cdef Spaces spaces
    spaces.index, spaces.faint = space, faint
    cdef StepProbabilities probabilities
    probabilities.values, probabilities.steps, probabilities.classes = &values[0, 0], values.shape[0], values.shape[1]
    cdef const int32_t* table = NULL
    if read_as is not None:
        table = &read_as[0]
    cdef vector[ReadCharacter] found
    with nogil:
        found = read_greedily(probabilities, ctc, table, spaces)
    return [(found[i].index, found[i].first_step, found[i].last_step, found[i].probability) for i in range(found.size())]
