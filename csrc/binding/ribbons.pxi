# Outlines, ribbons, pictures and strips, to and from arrays.
cdef extern from "strips.hpp" namespace "ppsuite" nogil:
    cdef cppclass Vertex:
        pass

    cdef cppclass Rung:
        pass

    ctypedef vector[Vertex] Outline
    ctypedef vector[Rung] Ribbon

    cdef cppclass PictureView:
        const uint8_t* pixels
        int width, height, channels

    cdef cppclass Strip:
        int width, height
        vector[uint8_t] pixels


cdef Outline _outline(polygon) except *:
    cdef const double[:, ::1] points = np.ascontiguousarray(polygon, np.float64).reshape(-1, 2)
    cdef Outline outline = Outline(points.shape[0])
    if points.shape[0]:
        memcpy(<void*>outline.data(), &points[0, 0], outline.size() * sizeof(Vertex))
    return outline


cdef Ribbon _ribbon(rungs) except *:
    cdef const double[:, ::1] rows = np.ascontiguousarray(rungs, np.float64).reshape(-1, 4)
    if rows.shape[0] < 2:
        raise ValueError("A ribbon has at least two rungs.")
    cdef Ribbon ribbon = Ribbon(rows.shape[0])
    memcpy(<void*>ribbon.data(), &rows[0, 0], ribbon.size() * sizeof(Rung))
    return ribbon


cdef PictureView _picture(const uint8_t[:, :, ::1] image) except *:
    if image.shape[0] == 0 or image.shape[1] == 0 or image.shape[2] not in (1, 3):
        raise ValueError("A picture has at least one pixel, and one or three channels.")
    cdef PictureView picture
    picture.pixels = &image[0, 0, 0]
    picture.height, picture.width, picture.channels = image.shape[0], image.shape[1], image.shape[2]
    return picture


cdef vector[Outline] _outlines(polygons) except *:
    cdef vector[Outline] outlines
    for polygon in polygons:
        outlines.push_back(_outline(polygon))
    return outlines


cdef _from_outline(const Outline& outline):
    points = np.empty((outline.size(), 2))
    cdef double[:, ::1] view = points
    if outline.size():
        memcpy(&view[0, 0], outline.data(), outline.size() * sizeof(Vertex))
    return points


cdef _from_ribbon(const Ribbon& ribbon):
    rungs = np.empty((ribbon.size(), 2, 2))
    cdef double[:, :, ::1] view = rungs
    memcpy(&view[0, 0, 0], ribbon.data(), ribbon.size() * sizeof(Rung))
    return rungs


cdef _from_strip(const Strip& strip, int channels):
    pixels = np.empty((strip.height, strip.width, channels), np.uint8)
    cdef uint8_t[:, :, ::1] view = pixels
    memcpy(&view[0, 0, 0], strip.pixels.data(), strip.pixels.size())
    return pixels
