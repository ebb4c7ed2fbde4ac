// Compiled once for each vector width, in a namespace that has `lanes`, `Vec` and its functions.

// The micro-kernel: `Rows` x `Vectors` sums stay in registers for the whole depth.
template <int Rows, int Vectors>
PPSUITE_INLINE void multiply(const Product& p, int first) {
    constexpr int width = Vectors * lanes;
    const float* a[Rows];
    Vec sums[Rows][Vectors];
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
        a[i] = p.a.data + p.a.rows[first + i];
#pragma GCC unroll 3
        for (int v = 0; v < Vectors; ++v) sums[i][v] = splat(0);
    }
    const float* b = p.b;
    const int *column = p.a.columns, *end = column + p.depth;
    do {
        const Index at = *column;
        Vec row[Vectors];
#pragma GCC unroll 3
        for (int v = 0; v < Vectors; ++v) row[v] = load(b + v * lanes);
#pragma GCC unroll 8
        for (int i = 0; i < Rows; ++i) {
            const Vec value = splat(a[i][at]);
#pragma GCC unroll 3
            for (int v = 0; v < Vectors; ++v) sums[i][v] = fma(value, row[v], sums[i][v]);
        }
        b += width;
    } while (++column != end);
#pragma GCC unroll 8
    for (int i = 0; i < Rows; ++i) {
        float* c = p.c + Index{p.c_rows[first + i]} * width;
#pragma GCC unroll 3
        for (int v = 0; v < Vectors; ++v)
            store(c + v * lanes, p.accumulate ? sums[i][v] + load(c + v * lanes) : sums[i][v]);
    }
}

// Fewer than eight sums cannot hide the latency of an FMA, so the last rows are shared out evenly: 8 is 4 + 4.
template <int Rows, int Vectors>
PPSUITE_INLINE void multiply_rows(const Product& p, int first, int end) {
    for (; end - first >= 2 * Rows - 1 || end - first == Rows; first += Rows) multiply<Rows, Vectors>(p, first);
    if constexpr (Rows > 1)
        if (first < end) multiply_rows<Rows - 1, Vectors>(p, first, end);
}

template <int Rows, int Vectors>
void multiply_all(const Product& p, int rows) {
    multiply_rows<Rows, Vectors>(p, 0, rows);
}
