# The page reader, and what it is built from.
cdef extern from "<string>" namespace "std" nogil:
    cdef cppclass u32string:
        size_t size()
        uint32_t at(size_t)
        void push_back(uint32_t) except +

cdef extern from "bidi.hpp" namespace "ppsuite" nogil:
    u32string to_logical(const u32string&) except +

cdef extern from "reading_order.hpp" namespace "ppsuite" nogil:
    vector[vector[int]] order_lines(const vector[Ribbon]&, bint) except +

cdef extern from "print_size.hpp" namespace "ppsuite" nogil:
    cdef struct PrintSize:
        int letters
        double height

    cdef cppclass ScaleChoice:
        vector[int] fine, coarse

    PrintSize measure_print(const PictureView&) except +
    vector[double] working_scales(const PictureView&, double, double, bint) except +
    ScaleChoice choose_between_scales(const vector[Outline]&, const vector[Outline]&, double) except +

cdef extern from "page_reader.hpp" namespace "ppsuite" nogil:
    cdef cppclass Glyph:
        uint32_t code
        float centre, probability

    cdef cppclass ReaderSettings:
        int height, max_width
        double margin, end_margin, join_gap
        float min_score, sure

    cdef cppclass Word:
        u32string text
        float score
        Outline outline
        int line

    cdef cppclass PageReader:
        PageReader(const PictureView&, const vector[Outline]&, const ReaderSettings&) except +
        vector[Strip] next_strips() except +
        void take(vector[vector[Glyph]]) except +
        vector[Word] words() except +

cdef extern from "pairing.hpp" namespace "ppsuite" nogil:
    ReaderSettings pair_models(bint, bint)
    double letter_height(bint)


cdef str _from_text(u32string& text):
    return "".join([chr(text.at(i)) for i in range(text.size())])


cdef vector[vector[Glyph]] _readings(readings) except *:
    cdef vector[vector[Glyph]] all
    cdef Glyph glyph
    for reading in readings:
        all.resize(all.size() + 1)
        for text, glyph.centre, glyph.probability in reading:
            for letter in text:
                glyph.code = ord(letter)
                all.back().push_back(glyph)
    return all


def logical(str visual):
    cdef u32string text
    for letter in visual:
        text.push_back(ord(letter))
    text = to_logical(text)
    return _from_text(text)


def lines(ribbons, bint right_to_left):
    cdef vector[Ribbon] words
    for rungs in ribbons:
        words.push_back(_ribbon(rungs))
    cdef vector[vector[int]] found
    with nogil:
        found = order_lines(words, right_to_left)
    return found


def print_size(image):
    return measure_print(_picture(image))


def scales(image, double own_scale, double height, bint fine):
    cdef PictureView picture = _picture(image)
    cdef vector[double] found
    with nogil:
        found = working_scales(picture, own_scale, height, fine)
    return found


def choose(fine, coarse, double scale):
    cdef ScaleChoice choice = choose_between_scales(_outlines(fine), _outlines(coarse), scale)
    return choice.fine, choice.coarse


def pairing(bint ppocr_detector, bint ppocr_recogniser):
    cdef ReaderSettings reader = pair_models(ppocr_detector, ppocr_recogniser)
    return reader.margin, reader.end_margin, reader.join_gap, reader.min_score, reader.sure


def letters(bint ppocr_detector):
    return letter_height(ppocr_detector)


def read(image, polygons, recognise, options):
    cdef PictureView picture = _picture(image)
    cdef vector[Outline] outlines = _outlines(polygons)
    cdef ReaderSettings settings
    settings.height, settings.max_width = options.height, options.max_width
    settings.margin, settings.end_margin = options.margin, options.end_margin
    settings.join_gap, settings.min_score, settings.sure = options.join_gap, options.min_score, options.sure
    cdef vector[Strip] strips
    cdef vector[Word] words
    cdef PageReader* reader
    with nogil:
        reader = new PageReader(picture, outlines, settings)
    try:
        while True:
            with nogil:
                strips = reader.next_strips()
            if strips.empty():
                break
            readings = recognise([_from_strip(strips[i], picture.channels) for i in range(strips.size())])
            if len(readings) != <Py_ssize_t>strips.size():
                raise ValueError(f"{len(readings)} readings for {strips.size()} strips.")
            reader.take(_readings(readings))
        with nogil:
            words = reader.words()
    finally:
        del reader
    return [
        (_from_text(words[i].text), words[i].score, _from_outline(words[i].outline), words[i].line)
        for i in range(words.size())
    ]
