# distutils: sources = csrc/parameters.cpp
from libcpp.string cimport string

cdef extern from "parameters.hpp" namespace "ppsuite":
    bint holds_whole_tensors(string) except +


def is_whole(bytes file):
    return holds_whole_tensors(<string>file)
